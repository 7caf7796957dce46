"""Declaring an option of a translator's input once. Its flag, its checks and its place in a checkpoint follow."""

from collections.abc import Iterator
from dataclasses import field, fields
from typing import Any, NamedTuple


class Flag(NamedTuple):
    name: str  # with underscores
    field: str  # of the options
    meaning: str
    unset: Any  # its value when it is not given: False for a switch, None for a number, or the first choice
    choices: tuple[str, ...]
    least: int
    needs: str  # another flag

    @property
    def spelled(self) -> str:
        return "--" + self.name.replace("_", "-")


def option(
    default: Any,
    meaning: str,
    *,
    flag: str = "",
    is_switch: bool = False,
    choices: tuple[str, ...] = (),
    least: int = 1,
    needs: str = "",
) -> Any:
    """A dataclass field with a flag: a choice, a switch or a whole number. `flag` is for a name of its own."""
    unset = default if choices else False if is_switch or default is False else None
    return field(default=default, metadata={"flag": Flag(flag, "", meaning, unset, choices, least, needs)})


def flags_of(options: type, prefix: str = "", needs: str = "") -> Iterator[Flag]:
    for each in fields(options):
        if flag := each.metadata.get("flag"):
            yield flag._replace(name=prefix + (flag.name or each.name), field=each.name, needs=flag.needs or needs)

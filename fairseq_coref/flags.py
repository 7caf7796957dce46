"""Declaring a flag as a field of a dataclass, with its help and its range."""

import math
from dataclasses import field, fields
from typing import Any

from fairseq_coref.errors import InputError


def flag(default: Any, meaning: str, least: float = -math.inf, most: float = math.inf, **more: Any) -> Any:
    return field(default=default, metadata={"help": meaning, "range": (least, most), **more})


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_ranges(values: Any, declared: Any) -> None:
    """`declared` is the dataclass, which fairseq replaces by a config of its own."""
    for each in fields(declared):
        if "range" in each.metadata and isinstance(value := getattr(values, each.name), int | float):
            check_range(each.name, value, *each.metadata["range"])


def check_range(name: str, value: float | None, least: float, most: float = math.inf) -> None:
    if value is not None and not least <= value <= most:
        limits = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise InputError(f"{flag_of(name)} must be {limits}, not {value}")

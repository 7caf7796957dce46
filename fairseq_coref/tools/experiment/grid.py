"""The YAML file that describes an experiment."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from fairseq_coref.documents import read_lines
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.pretrained.names import ready_names

_GRID_FIELDS = {"seeds": list, "flags": str, "evaluate": str, "tests": dict, "settings": dict}
_SETTING_FIELDS = {"flags": str, "from": str, "control": str, "once": bool, "size": int, "tests": list}
_KINDS = {list: "a list", str: "text", dict: "a mapping", bool: "true or false", int: "a whole number"}


@dataclass(frozen=True)
class Setting:
    name: str
    flags: list[str]  # for fairseq-train
    tests: list[str]
    parent: str | None  # the setting whose best checkpoint it is fine-tuned from
    control: str | None  # the setting that its gain is measured against
    once: bool  # trained with the first seed only
    size: int | None  # where its gain stands on the curve


@dataclass(frozen=True)
class Grid:
    seeds: list[int]
    first_seed: int  # the file's, also if other seeds are asked for
    evaluate_flags: list[str]
    tests: dict[str, str]  # a path in the data folder for each name
    settings: dict[str, Setting]  # each after those that it names

    @classmethod
    def read(cls, path: str) -> Grid:
        try:
            return _build(yaml.safe_load("\n".join(read_lines(path))))
        except yaml.MarkedYAMLError as error:
            raise FormatError(path, error.problem_mark and error.problem_mark.line + 1, str(error.problem)) from error
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise FormatError(path, None, str(error)) from error

    def with_ancestors(self, names: Sequence[str]) -> list[Setting]:
        """These settings and those that they start from, in the order of the file."""
        if unknown := [name for name in names if name not in self.settings]:
            raise InputError(f"the grid has no setting {unknown[0]}; it has {', '.join(self.settings)}")
        wanted = set(names)
        for setting in reversed(self.settings.values()):
            if setting.name in wanted and setting.parent:
                wanted.add(setting.parent)
        return [setting for setting in self.settings.values() if setting.name in wanted]


def _build(content: Any) -> Grid:
    _check_fields(content, _GRID_FIELDS, "the grid")
    seeds, tests = content.get("seeds", [1]), content.get("tests", {})
    if not seeds or not all(type(seed) is int for seed in seeds) or len(set(seeds)) < len(seeds):
        raise ValueError("`seeds` must be different whole numbers")
    if not tests or not all(isinstance(text, str) for test in tests.items() for text in test):
        raise ValueError("`tests` must give a file for each of one or more names")
    settings: dict[str, Setting] = {}
    for name, entry in content.get("settings", {}).items():
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+-]*", name):
            raise ValueError(f"the setting {name!r} needs a name of letters, digits and dashes, as it becomes a folder")
        _check_fields(entry, _SETTING_FIELDS, f"the setting {name}")
        for key, models in (("from", ready_names()), ("control", [])):
            if key in entry and entry[key] not in (*settings, *models):
                allowed = " or ".join(["an earlier setting", *models])
                raise ValueError(f"the setting {name}: `{key}` must name {allowed}, not {entry[key]}")
        own_tests = entry.get("tests", list(tests))
        if not all(isinstance(test, str) and test in tests for test in own_tests):
            raise ValueError(f"the setting {name}: `tests` must be among {', '.join(tests)}")
        flags = shlex.split(content.get("flags", "")) + shlex.split(entry.get("flags", ""))
        parent = entry.get("from")
        if parent is not None and parent not in settings:
            flags, parent = [*flags, "--finetune-from-model", parent], None
        settings[name] = Setting(
            name, flags, own_tests, parent, entry.get("control"), entry.get("once", False), entry.get("size")
        )
    if not settings:
        raise ValueError("the grid has no `settings`")
    return Grid(seeds, seeds[0], shlex.split(content.get("evaluate", "")), tests, settings)


def _check_fields(entry: Any, kinds: Mapping[str, type], owner: str) -> None:
    if not isinstance(entry, dict):
        raise ValueError(f"{owner} must be a mapping with some of {', '.join(kinds)}")
    for key, value in entry.items():
        if key not in kinds:
            raise ValueError(f"{owner} has the unknown field `{key}`; expected some of {', '.join(kinds)}")
        if type(value) is not kinds[key]:
            raise ValueError(f"{owner}: `{key}` must be {_KINDS[kinds[key]]}")

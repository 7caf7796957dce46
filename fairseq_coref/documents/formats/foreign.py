"""Annotation that no reader here understands. It is refused by its name, so that its markup is not read as words."""

import re
from typing import Any

_TOOLS: dict[str, tuple[tuple[str, ...], str]] = {  # name: (suffixes, how a file starts)
    "MMAX XML": ((".mmax",), r"<.{0,500}?<(?:!DOCTYPE\s+)?(?:markables|words|mmax_project)\b|<(?:markables|words)\b"),
    "UIMA XMI": ((".xmi",), r"(?:<.{0,500}?)?<xmi:XMI\b"),
    "Knowtator XML": ((), r"(?:<.{0,500}?)?<knowtator-project\b"),
    "GAP": ((), r"ID\tText\tPronoun\tPronoun-offset\t"),
}
_STRUCTURED = {"XML": (".xml", ".tei"), "a table": (".csv", ".tsv")}


def tool_of_file(name: str, start: str) -> str | None:
    """Whose annotation a file holds, by its name in lower case and its first characters."""
    start = start.lstrip()
    return next(
        (tool for tool, (ends, sign) in _TOOLS.items() if name.endswith(ends) or re.match(sign, start, re.DOTALL)), None
    )


def refusal_of_record(record: dict[str, Any]) -> str | None:
    if isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list) and "text" not in record:
        return "is a task of Label Studio among other records; put the tasks into a file of their own"
    if {"annotation_id", "annotator", "lead_time"} <= record.keys():
        return "is Label Studio's JSON-MIN, which leaves out the relations; export the project as JSON"
    return None


def structure_of_file(name: str, start: str) -> str | None:
    """What a file is that holds more than prose, whichever tool wrote it."""
    if start.lstrip().startswith("<?xml") and not name.endswith((".html", ".htm", ".xhtml")):
        return "XML"
    return next((kind for kind, suffixes in _STRUCTURED.items() if name.endswith(suffixes)), None)


def refusal(tool: str) -> str:
    return f"is {tool} annotation, which cannot be read; convert it to CoNLL, CoNLL-U or JSON lines"

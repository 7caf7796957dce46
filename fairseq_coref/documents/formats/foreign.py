"""Annotation that no reader here understands. It is refused by its name, so that its markup is not read as words."""

import re
from typing import Any

_TOOLS: dict[str, tuple[tuple[str, ...], str]] = {  # name: (suffixes, how a file starts)
    "MMAX XML": ((".mmax",), r"<.{0,500}?<(?:!DOCTYPE\s+)?(?:markables|words|mmax_project)\b|<(?:markables|words)\b"),
    "UIMA XMI": ((".xmi",), r"(?:<.{0,500}?)?<xmi:XMI\b"),
    "Knowtator XML": ((), r"(?:<.{0,500}?)?<knowtator-project\b"),
    "WebAnno TSV": ((), r"#FORMAT=WebAnno"),
    "brat": ((".ann",), r"T\d+\t\S+ \d+ \d+(?:;\d+ \d+)*\t"),
    "GAP": ((), r"ID\tText\tPronoun\tPronoun-offset\t"),
}
_STRUCTURED = {"XML": (".xml", ".tei"), "a table": (".csv", ".tsv")}


def tool_of_file(name: str, start: str) -> str | None:
    """Whose annotation a file holds, by its name in lower case and its first characters."""
    start = start.lstrip()
    return next(
        (tool for tool, (ends, sign) in _TOOLS.items() if name.endswith(ends) or re.match(sign, start, re.DOTALL)), None
    )


def tool_of_record(record: dict[str, Any]) -> str | None:
    is_task = isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)
    is_short_task = {"annotation_id", "annotator", "lead_time"} <= record.keys()  # the export called JSON-MIN
    return "Label Studio" if (is_task and "text" not in record) or is_short_task else None


def structure_of_file(name: str, start: str) -> str | None:
    """What a file is that holds more than prose, whichever tool wrote it."""
    if start.lstrip().startswith("<?xml") and not name.endswith((".html", ".htm", ".xhtml")):
        return "XML"
    return next((kind for kind, suffixes in _STRUCTURED.items() if name.endswith(suffixes)), None)


def refusal(tool: str) -> str:
    return f"is {tool} annotation, which cannot be read; convert it to CoNLL, CoNLL-U or JSON lines"

"""Contrastive sets that are published as parallel files, told by the name of their English file."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairseq_coref.documents.lines import read_lines
from fairseq_coref.errors import FormatError

_LOPES = re.compile(r"(.*)\.current\.src(\.gz)?")
_GENEVAL = re.compile(r"(.*)-2to1-(\w+\.en_(\w+))\.en(\.gz)?")
_LOPES_CONTEXT = 3
_LOPES_PRONOUNS = ("il", "elle", "ils", "elles")


def files_of(path: Path) -> list[Path]:
    """The other files of such a set; none if it is of another kind."""
    if found := _LOPES.fullmatch(path.name):
        parts = "current.trg", f"c{_LOPES_CONTEXT}.context.src", f"c{_LOPES_CONTEXT}.context.trg"
        return [path.with_name(f"{found[1]}.{part}{found[2] or ''}") for part in parts]
    if found := _GENEVAL.fullmatch(path.name):
        end = f"{found[2]}.{found[3]}{found[4] or ''}"
        return [path.with_name(f"{found[1]}-{kind}-{end}") for kind in ("original", "flipped")]
    return []


def languages_of(path: Path) -> tuple[str, str] | None:
    found = _GENEVAL.fullmatch(path.name)
    return ("en", found[3]) if found else ("en", "fr") if _LOPES.fullmatch(path.name) else None


def read_line_set(path: Path) -> Iterator[dict[str, Any]]:
    """The fields of each `ContrastiveExample`."""
    return _read_lopes(path) if _LOPES.fullmatch(path.name) else _read_geneval(path)


def _read_lopes(path: Path) -> Iterator[dict[str, Any]]:
    """English to French (Lopes et al. 2020). An example has two lines: the right translation, then the wrong one."""
    sources, (targets_path, *context_paths) = list(read_lines(path)), files_of(path)
    if len(sources) % 2:
        raise FormatError(path, len(sources), "an example needs two lines, but this one stands alone")
    targets = _lines(targets_path, len(sources))
    contexts = [_lines(each, _LOPES_CONTEXT * len(sources)) for each in context_paths]
    for line in range(0, len(sources), 2):
        right, wrong = (Counter(re.findall(r"\w+", text.lower())) for text in targets[line : line + 2])
        before = [each[_LOPES_CONTEXT * line : _LOPES_CONTEXT * (line + 1)] for each in contexts]
        filled = [(source, target) for source, target in zip(*before, strict=True) if source.strip()]
        yield {
            "source": sources[line],
            "candidates": targets[line : line + 2],
            "source_context": [source for source, _ in filled],
            "target_context": [target for _, target in filled],
            "tags": next(({"pronoun": word} for word in _LOPES_PRONOUNS if right[word] > wrong[word]), {}),
        }


def _read_geneval(path: Path) -> Iterator[dict[str, Any]]:
    """The gender of people, in MT-GenEval's contextual part (Currey et al. 2022)."""
    sources = list(read_lines(path))
    candidates = zip(*(_lines(each, len(sources)) for each in files_of(path)), strict=True)
    for line, (text, pair) in enumerate(zip(sources, candidates, strict=True), start=1):
        context, separator, source = text.partition("<sep>")
        if not separator:
            raise FormatError(path, line, "expected the context, <sep> and the sentence")
        yield {"source": source.strip(), "candidates": list(pair), "source_context": [context.strip()]}


def _lines(path: Path, count: int) -> list[str]:
    lines = list(read_lines(path))
    if len(lines) != count:
        raise FormatError(path, None, f"has {len(lines):,} lines, but the set needs {count:,}")
    return lines

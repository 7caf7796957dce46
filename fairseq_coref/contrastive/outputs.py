"""A system's answers to a contrastive set, as files: a score for each candidate, or a translation for each example."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from fairseq_coref.contrastive.sets import ContrastiveExample
from fairseq_coref.documents.lines import display_name, read_lines
from fairseq_coref.errors import AnyPath, FormatError


def read_costs(
    path: AnyPath, examples: Sequence[ContrastiveExample], every: int = 1, maximize: bool = False
) -> list[list[float]]:
    """The scores of `examples[::every]`, lower being better. The file may cover just those, or all."""
    lines = list(read_lines(path))
    while lines and not lines[-1].strip():
        lines.pop()
    scores = []
    for number, line in enumerate(lines, start=1):
        try:
            scores.append(-float(line) if maximize else float(line))
        except ValueError:
            raise FormatError(display_name(path), number, f"expected one number, not {line[:40]!r}") from None
    for covered, step in ((examples, every), (examples[::every], 1)):
        bounds = _bounds(covered)
        if bounds[-1] == len(scores):
            return [scores[start:stop] for start, stop in pairwise(bounds)][::step]
    cause = f"has {len(scores):,} scores; expected one for each of the {bounds[-1]:,} candidates"
    raise FormatError(display_name(path), None, cause)


def read_translations(path: AnyPath, examples: Sequence[ContrastiveExample], every: int = 1) -> list[str]:
    """The translations of `examples[::every]`. Like ContraPro's source file, it may repeat each for every candidate."""
    lines = list(read_lines(path))
    bounds = _bounds(examples)
    if len(lines) == len(examples):
        return lines[::every]
    if len(lines) == len(examples[::every]):
        return lines
    if len(lines) == bounds[-1]:
        return [lines[start] for start in bounds[:-1:every]]
    cause = f"has {len(lines):,} lines; expected a translation for each of the {len(examples[::every]):,} examples"
    raise FormatError(display_name(path), None, cause)


def _bounds(examples: Sequence[ContrastiveExample]) -> list[int]:
    return list(accumulate((len(example.candidates) for example in examples), initial=0))

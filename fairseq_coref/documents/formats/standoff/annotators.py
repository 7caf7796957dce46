"""Which annotation to read of a document that several people have annotated."""

from collections.abc import Collection, Sequence

CURATED = "curated"  # stands for the annotator of the version that a project has agreed on


class UndecidedError(Exception):
    """Its message goes on from a document's name."""


def choose_annotator(annotators: Collection[str], wanted: Sequence[str]) -> str | None:
    """The first of `wanted` who has annotated the document. If none is wanted, the curator or the only annotator."""
    if wanted:
        return next((name for name in wanted if name in annotators), None)
    if CURATED in annotators:
        return CURATED
    if len(annotators) > 1:
        names = sorted(annotators)
        raise UndecidedError(f"is annotated by {' and '.join(names)}; choose, as in --annotator {','.join(names)}")
    return next(iter(annotators), None)


def nothing_by(wanted: Sequence[str], annotators: Collection[str]) -> str:
    present = f"; its annotators are {', '.join(sorted(annotators))}" if annotators else ""
    return f"has no annotation by {' or '.join(wanted)}{present}" if wanted else "has no annotated documents"

"""Reading, writing, scoring and translating, each as one call."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

import fairseq_coref
from fairseq_coref.api.results import Result
from fairseq_coref.documents import Document, ReadOptions, read_documents, write_documents
from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.formats.detection import format_from_name
from fairseq_coref.documents.reduction import without_guessed_heads
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.metrics import Settings, in_key_order
from fairseq_coref.metrics.breakdown import Breakdown
from fairseq_coref.metrics.report import make_report, score_corpus

Annotated = Document | Result | Iterable[Document | Result]

_GROUPS = ("document", "genre")
_RESAMPLES = 10_000


def read(
    path: AnyPath,
    *,
    format: str | None = None,
    language: str | None = None,
    skip_faulty_brackets: bool = False,
    transcript: bool = False,
    layout: str | None = None,
) -> Iterator[Document]:
    """The documents of a corpus file or folder, one at a time. A file in no corpus format is one raw text.

    With `transcript`, a line of raw text that starts with `NAME:` starts a turn of that speaker. Of Markdown and HTML
    only the prose becomes words; `layout` is "text", "markdown" or "html", and by default a file's name tells it.
    """
    options = ReadOptions(format=format, language=language, skip_faulty_brackets=skip_faulty_brackets)
    return read_documents(path, replace(options, accept_raw_text=True, transcript=transcript, layout=layout))


def write(documents: Annotated, path: AnyPath, *, format: str | None = None) -> None:
    """Write results or documents, whole or not at all. The name tells the format: .conll, .conllu or .jsonl."""
    has_heads = (format or format_from_name(os.fspath(path))) == "conllu"
    write_documents(_documents(documents, with_guessed_heads=has_heads), path, format)


def score(
    key: AnyPath | Annotated,
    response: AnyPath | Annotated,
    *,
    baseline: AnyPath | Annotated | None = None,
    by: str | Collection[str] = (),
    errors: bool = False,
    bootstrap: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """What `fairseq-coref score --json` prints. `settings`, such as `match="head"`, are those of `Settings`."""
    by = [by] if isinstance(by, str) else by
    if not set(by) <= set(_GROUPS):
        raise InputError(f"scores can be given by {' or '.join(_GROUPS)}, not by {by!r}")
    keys = _all_of(key)
    if not keys:
        raise InputError("the key has no document to score")
    responses = in_key_order(keys, _all_of(response))
    baselines = [] if baseline is None else in_key_order(keys, _all_of(baseline), role="baseline")
    breakdown = Breakdown() if errors else None
    name = keys[0].source.path if keys[0].source else "the key"
    corpus = score_corpus(name, keys, responses, baselines, replace(Settings.official(keys[0]), **settings), breakdown)
    return make_report([corpus], by=by, breakdown=breakdown, with_intervals=bootstrap, resamples=_RESAMPLES, seed=1)


def translate(text: str | Iterable[str], model: AnyPath, *, layout: str = "prose", **options: Any) -> str | list[str]:
    """A document's translation, or a list of them. This loads `model` each time; `Translator.load` does so once."""
    return fairseq_coref.Translator.load(model, **options)(text, layout=layout)


def _all_of(source: AnyPath | Annotated) -> list[Document]:
    return list(read_documents(source) if isinstance(source, str | os.PathLike) else _documents(source))


def _documents(source: Annotated, with_guessed_heads: bool = True) -> Iterator[Document]:
    for each in [source] if isinstance(source, Document | Result) else source:
        if isinstance(each, Document):
            yield each
        elif not isinstance(each, Result):
            raise InputError(f"expected results or documents, not {shorten(each)}")
        else:
            yield each.document if with_guessed_heads else without_guessed_heads(each.document)

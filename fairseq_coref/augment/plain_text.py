"""Inline annotation of plain text, for other toolkits: the same algorithm, with characters for subwords."""

import re
from collections.abc import Iterable

from fairseq_coref.augment.alignment import align, build_window
from fairseq_coref.augment.annotation import MARKER_NAMES, AnnotationOptions, Markers, annotate
from fairseq_coref.augment.passage import Passage
from fairseq_coref.augment.subwords.models import Subwords
from fairseq_coref.languages import Language

_MARKERS = Markers(-1, -2, -3, -4)
_START, _SPLIT, _SEPARATOR, _END = MARKER_NAMES
_MARKER_TEXT = dict(zip(_MARKERS, (f"{_START} ", f" {_SPLIT} ", f" {_SEPARATOR} ", f" {_END}"), strict=True))
_FORGED = re.compile(rf"\[({'|'.join(name.strip('[]') for name in MARKER_NAMES)})\]")
_FORGED_EOS = re.compile(r"(?<!\S)_eos")  # annotated sentences may be joined by this


def annotate_text(
    window: Passage, options: AnnotationOptions, language: Language, sentence_level: bool = True
) -> list[str]:
    """The window's last sentence, or all of them, annotated. `options.max_pieces` counts characters here.

    A marker's name in the text itself has its brackets escaped as in Moses, so every marker in the result is ours.
    """
    subwords = [
        Subwords(list(map(ord, text)), [(char, char + 1) for char in range(len(text))]) for text in window.sentences
    ]
    plain = build_window([each.ids for each in subwords], window.sentences, align(window, subwords))
    annotated = annotate(plain, _MARKERS, options, language, sentence_level)
    return [_render(sentence.tolist()) for sentence in annotated.sentences]


def _render(codes: Iterable[int]) -> str:
    parts, run = [], []
    for code in codes:
        if code >= 0:
            run.append(chr(code))
        else:
            parts += [_escaped(run), _MARKER_TEXT[code]]
            run = []
    return "".join([*parts, _escaped(run)])


def _escaped(chars: list[str]) -> str:
    return _FORGED_EOS.sub("&#95;eos", _FORGED.sub(r"&#91;\1&#93;", "".join(chars)))

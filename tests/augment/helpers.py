"""Passages and corpora for the tests of preparation."""

import json
import re
from itertools import accumulate

import numpy as np
from hypothesis import strategies as st

from fairseq_coref.augment import Passage, SubwordMention, TextMention, Window
from fairseq_coref.augment.window import ordered_clusters
from fairseq_coref.documents import Entity, Mention


def passage(*marked):
    """Sentences in which `<1 the dog>` marks a mention of cluster 1. Marks may nest."""
    sentences, clusters = [], {}
    for number, line in enumerate(marked):
        text, opened = "", []
        for part in re.split(r"(<\d |>)", line):
            if re.fullmatch(r"<\d ", part):
                opened.append((part, len(text)))
            elif part == ">":
                name, start = opened.pop()
                clusters.setdefault(name, []).append(TextMention(number, start, len(text)))
            else:
                text += part
        sentences.append(text)
    return Passage(sentences, list(clusters.values()))


def mention(sentence, start, stop):
    return SubwordMention(sentence, start, stop, stop - 1, stop, "noun")


def window(lengths, *clusters):
    """Sentences of distinct ids from 10 up, with clusters of (sentence, start, stop)."""
    starts = accumulate(lengths, initial=10)
    sentences = tuple(np.arange(start, start + length) for start, length in zip(starts, lengths, strict=False))
    return Window(sentences, ordered_clusters([mention(*each) for each in cluster] for cluster in clusters))


@st.composite
def windows(draw):
    """Mentions may nest, cross, and stand in several clusters."""
    lengths = draw(st.lists(st.integers(1, 7), min_size=1, max_size=4))
    spans = [(n, start, stop) for n, size in enumerate(lengths) for stop in range(size + 1) for start in range(stop)]
    return window(lengths, *draw(st.lists(st.sets(st.sampled_from(spans), max_size=4), max_size=5)))


class RepeatResolver:
    """Links repeats of a capitalised word, and notes what it was shown."""

    def __init__(self):
        self.seen = []

    def resolve(self, documents, zeros):
        for document in documents:
            self.seen.append(document)
            places = {}
            for place, word in enumerate(document.words):
                if word.istitle():
                    places.setdefault(word, []).append(Mention.span(place, place, place))
            yield document.with_entities([Entity(mentions) for mentions in places.values()])


def write_corpus(prefix, **files):
    """`write_corpus(path, en=[...], de=[...], clusters_jsonl=[{...}])`"""
    for suffix, lines in files.items():
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        prefix.with_name(f"{prefix.name}.{suffix.replace('_', '.')}").write_text(text, encoding="utf-8")
    return prefix


def plain(window):
    """A window as values that compare."""
    return [sentence.tolist() for sentence in window.sentences], window.clusters

"""Inline annotation (Hetzer 2022, 6.2.2): `[START] other [SPLIT] other [SEPERATOR] mention [END]`."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fairseq_coref.augment.options import option
from fairseq_coref.augment.window import SubwordMention, Window
from fairseq_coref.languages import Language

MARKER_NAMES = ("[START]", "[SPLIT]", "[SEPERATOR]", "[END]")  # spelled as in the thesis
# No subword holds a space, so no text can be encoded to one of these.
MARKER_SYMBOLS = tuple(f"<coref {name.strip('[]').lower()}>" for name in MARKER_NAMES)
_FRAME_SUBWORDS = 2  # an annotation of n mentions has n + 2 markers


class Markers(NamedTuple):
    """The ids of `MARKER_SYMBOLS`, in that order."""

    start: int
    split: int
    separator: int
    end: int


@dataclass(frozen=True, kw_only=True)
class AnnotationOptions:
    """What to insert before a mention. The defaults are the thesis's method; 7.2 proposes the first three options."""

    heads_only: bool = option(False, "insert only the head words of mentions", flag="heads")
    drop_pronouns: bool = option(False, "never insert a pronoun", flag="no_pronouns")
    reverse: bool = option(False, "insert the latest mention first", flag="reversed")
    own_sentence: bool = option(False, "also insert earlier mentions from the same sentence")
    max_mentions: int | None = option(None, "insert at most this many mentions before each, the nearest")
    max_pieces: int | None = option(None, "stop inserting at this sentence length (default: what fits)")


@dataclass(slots=True)
class _Host:
    """A mention of the sentence at hand, and the mentions to insert before it."""

    mention: SubwordMention
    cluster: int
    inserted: list[SubwordMention] = field(default_factory=list)  # nearest first


def annotate(
    window: Window, markers: Markers, options: AnnotationOptions, language: Language, sentence_level: bool = False
) -> Window:
    """Annotate each sentence with mentions from the others; with `sentence_level`, return only the last one.

    Mentions nested in an annotated mention are annotated too. Inserted mentions are plain copies. In the result they
    count as mentions of their cluster, so that it can be labelled.
    """
    chosen = range(len(window.sentences))[-1 if sentence_level else 0 :]
    sentences = []
    clusters: list[list[SubwordMention]] = [[] for _ in window.clusters]
    for place, sentence in enumerate(chosen):
        hosts = _find_hosts(window, sentence, options, language)
        if options.max_pieces is not None:
            _fit(hosts, options.max_pieces - len(window.sentences[sentence]))
        subwords, moved = _write(window, sentence, hosts, markers, options.reverse)
        sentences.append(np.array(subwords, dtype=np.int64))
        for cluster, mention in moved:
            clusters[cluster].append(mention._replace(sentence=place))
    return Window(tuple(sentences), tuple(tuple(sorted(cluster)) for cluster in clusters if len(cluster) > 1))


def _find_hosts(window: Window, sentence: int, options: AnnotationOptions, language: Language) -> list[_Host]:
    """The sentence's mentions, outermost first. Of two that cross, brackets can only show the first."""
    hosts = [
        _Host(mention, number)
        for number, cluster in enumerate(window.clusters)
        for mention in cluster
        if mention.sentence == sentence
    ]
    hosts.sort(key=lambda host: (host.mention.start_subword, -host.mention.stop_subword))
    open_stops: list[int] = []
    for host in hosts:
        while open_stops and open_stops[-1] <= host.mention.start_subword:
            open_stops.pop()
        if not open_stops or host.mention.stop_subword <= open_stops[-1]:
            host.inserted = _choose(host.mention, window.clusters[host.cluster], options, language)
            if host.inserted:
                open_stops.append(host.mention.stop_subword)
    return hosts


def _choose(
    mention: SubwordMention, cluster: tuple[SubwordMention, ...], options: AnnotationOptions, language: Language
) -> list[SubwordMention]:
    """What to insert before `mention`: earlier mentions, nearest first, then later ones."""
    earlier = [
        other
        for other in reversed(cluster)
        if other.sentence < mention.sentence
        or (options.own_sentence and other.sentence == mention.sentence and other.stop_subword <= mention.start_subword)
    ]
    others = earlier + [other for other in cluster if other.sentence > mention.sentence]
    if options.drop_pronouns:
        others = [other for other in others if not language.is_pronoun(other.text)]
    if options.heads_only:
        others = [
            other._replace(start_subword=other.head_start_subword, stop_subword=other.head_stop_subword)
            for other in others
        ]
    return others[: options.max_mentions]


def _fit(hosts: list[_Host], spare_subwords: int) -> None:
    """Give every host its nearest mention, then its second nearest, and so on, as far as there is room."""
    wanted = [(rank, number, other) for number, host in enumerate(hosts) for rank, other in enumerate(host.inserted)]
    for host in hosts:
        host.inserted = []
    for _, number, other in sorted(wanted):
        inserted = hosts[number].inserted
        cost = other.stop_subword - other.start_subword + 1 + (0 if inserted else _FRAME_SUBWORDS)
        if cost <= spare_subwords:
            spare_subwords -= cost
            inserted.append(other)


def _write(
    window: Window, sentence: int, hosts: list[_Host], markers: Markers, reverse: bool
) -> tuple[list[int], list[tuple[int, SubwordMention]]]:
    """The annotated sentence, and every mention's cluster and place in it."""
    output: list[int] = []
    moved: list[tuple[int, SubwordMention]] = []
    places: list[int] = []  # where each original subword went
    waiting = [host for host in reversed(hosts) if host.inserted]
    opened: list[_Host] = []
    for position, subword in enumerate(window.sentences[sentence].tolist()):
        while waiting and waiting[-1].mention.start_subword == position:
            host = waiting.pop()
            opened.append(host)
            for rank, other in enumerate(sorted(host.inserted, reverse=reverse)):
                output.append(markers.split if rank else markers.start)
                moved.append((host.cluster, _shifted(other, len(output) - other.start_subword)))
                output += window.sentences[other.sentence][other.start_subword : other.stop_subword].tolist()
            output.append(markers.separator)
        places.append(len(output))
        output.append(subword)
        while opened and opened[-1].mention.stop_subword == position + 1:
            opened.pop()
            output.append(markers.end)
    return output, moved + [(host.cluster, _placed(host.mention, places)) for host in hosts]


def _shifted(mention: SubwordMention, by: int) -> SubwordMention:
    sentence, start, stop, head_start, head_stop, text = mention
    return SubwordMention(sentence, start + by, stop + by, head_start + by, head_stop + by, text)


def _placed(mention: SubwordMention, places: list[int]) -> SubwordMention:
    sentence, start, stop, head_start, head_stop, text = mention
    return SubwordMention(
        sentence, places[start], places[stop - 1] + 1, places[head_start], places[head_stop - 1] + 1, text
    )

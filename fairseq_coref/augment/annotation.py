"""Inline annotation (Hetzer 2022, 6.2.2): `[START] other [SPLIT] other [SEPERATOR] mention [END]`."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fairseq_coref.augment.pronouns import is_pronoun
from fairseq_coref.augment.window import PieceMention, Window

MARKER_NAMES = ("[START]", "[SPLIT]", "[SEPERATOR]", "[END]")  # spelled as in the thesis
# No piece holds a space, so no text can be encoded to one of these.
MARKER_SYMBOLS = tuple(f"<coref {name.strip('[]').lower()}>" for name in MARKER_NAMES)
_FRAME_PIECES = 2  # an annotation of n mentions has n + 2 markers


class Markers(NamedTuple):
    """The ids of `MARKER_SYMBOLS`, in that order."""

    start: int
    split: int
    separator: int
    end: int


@dataclass(frozen=True, kw_only=True)
class AnnotationOptions:
    """What to insert before a mention. The defaults are the thesis's method; 7.2 proposes the first three options."""

    heads_only: bool = False  # insert only a mention's head word
    drop_pronouns: bool = False  # never insert a pronoun
    reverse: bool = False  # insert the latest mention first
    own_sentence: bool = False  # also insert earlier mentions from the same sentence
    max_mentions: int | None = None  # for each annotated mention; the nearest are kept
    max_pieces: int | None = None  # for each annotated sentence, whose own pieces are never cut


@dataclass(slots=True)
class _Host:
    """A mention of the sentence at hand, and the mentions to insert before it."""

    mention: PieceMention
    cluster: int
    inserted: list[PieceMention] = field(default_factory=list)  # nearest first


def annotate(window: Window, markers: Markers, options: AnnotationOptions, sentence_level: bool = False) -> Window:
    """Annotate each sentence with mentions from the others; with `sentence_level`, return only the last one.

    Mentions nested in an annotated mention are annotated too. Inserted mentions are plain copies. In the result they
    count as mentions of their cluster, so that it can be labelled.
    """
    chosen = range(len(window.sentences))[-1 if sentence_level else 0 :]
    sentences = []
    clusters: list[list[PieceMention]] = [[] for _ in window.clusters]
    for place, sentence in enumerate(chosen):
        hosts = _find_hosts(window, sentence, options)
        if options.max_pieces is not None:
            _fit(hosts, options.max_pieces - len(window.sentences[sentence]))
        pieces, moved = _write(window, sentence, hosts, markers, options.reverse)
        sentences.append(np.array(pieces, dtype=np.int64))
        for cluster, mention in moved:
            clusters[cluster].append(mention._replace(sentence=place))
    return Window(tuple(sentences), tuple(tuple(sorted(cluster)) for cluster in clusters if len(cluster) > 1))


def _find_hosts(window: Window, sentence: int, options: AnnotationOptions) -> list[_Host]:
    """The sentence's mentions, outermost first. Of two that cross, brackets can only show the first."""
    hosts = [
        _Host(mention, number)
        for number, cluster in enumerate(window.clusters)
        for mention in cluster
        if mention.sentence == sentence
    ]
    hosts.sort(key=lambda host: (host.mention.start_piece, -host.mention.stop_piece))
    open_stops: list[int] = []
    for host in hosts:
        while open_stops and open_stops[-1] <= host.mention.start_piece:
            open_stops.pop()
        if not open_stops or host.mention.stop_piece <= open_stops[-1]:
            host.inserted = _choose(host.mention, window.clusters[host.cluster], options)
            if host.inserted:
                open_stops.append(host.mention.stop_piece)
    return hosts


def _choose(mention: PieceMention, cluster: tuple[PieceMention, ...], options: AnnotationOptions) -> list[PieceMention]:
    """What to insert before `mention`: earlier mentions, nearest first, then later ones."""
    earlier = [
        other
        for other in reversed(cluster)
        if other.sentence < mention.sentence
        or (options.own_sentence and other.sentence == mention.sentence and other.stop_piece <= mention.start_piece)
    ]
    others = earlier + [other for other in cluster if other.sentence > mention.sentence]
    if options.drop_pronouns:
        others = [other for other in others if not is_pronoun(other.text)]
    if options.heads_only:
        others = [
            other._replace(start_piece=other.head_start_piece, stop_piece=other.head_stop_piece) for other in others
        ]
    return others[: options.max_mentions]


def _fit(hosts: list[_Host], spare_pieces: int) -> None:
    """Give every host its nearest mention, then its second nearest, and so on, as far as there is room."""
    wanted = [(rank, number, other) for number, host in enumerate(hosts) for rank, other in enumerate(host.inserted)]
    for host in hosts:
        host.inserted = []
    for _, number, other in sorted(wanted):
        inserted = hosts[number].inserted
        cost = other.stop_piece - other.start_piece + 1 + (0 if inserted else _FRAME_PIECES)
        if cost <= spare_pieces:
            spare_pieces -= cost
            inserted.append(other)


def _write(
    window: Window, sentence: int, hosts: list[_Host], markers: Markers, reverse: bool
) -> tuple[list[int], list[tuple[int, PieceMention]]]:
    """The annotated sentence, and every mention's cluster and place in it."""
    output: list[int] = []
    moved: list[tuple[int, PieceMention]] = []
    places: list[int] = []  # where each original piece went
    waiting = [host for host in reversed(hosts) if host.inserted]
    opened: list[_Host] = []
    for position, piece in enumerate(window.sentences[sentence].tolist()):
        while waiting and waiting[-1].mention.start_piece == position:
            host = waiting.pop()
            opened.append(host)
            for rank, other in enumerate(sorted(host.inserted, reverse=reverse)):
                output.append(markers.split if rank else markers.start)
                moved.append((host.cluster, _shifted(other, len(output) - other.start_piece)))
                output += window.sentences[other.sentence][other.start_piece : other.stop_piece].tolist()
            output.append(markers.separator)
        places.append(len(output))
        output.append(piece)
        while opened and opened[-1].mention.stop_piece == position + 1:
            opened.pop()
            output.append(markers.end)
    return output, moved + [(host.cluster, _placed(host.mention, places)) for host in hosts]


def _shifted(mention: PieceMention, by: int) -> PieceMention:
    sentence, start, stop, head_start, head_stop, text = mention
    return PieceMention(sentence, start + by, stop + by, head_start + by, head_stop + by, text)


def _placed(mention: PieceMention, places: list[int]) -> PieceMention:
    sentence, start, stop, head_start, head_stop, text = mention
    return PieceMention(
        sentence, places[start], places[stop - 1] + 1, places[head_start], places[head_stop - 1] + 1, text
    )

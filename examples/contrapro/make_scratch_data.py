"""Write the passages that the models from scratch train on beside Tatoeba, with a cluster file.

They are TED's pronoun passages, made ones, and as many sentences with es as restore the mix of real text.
"""

import argparse
import json
import random
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

from made_passages import Thing, passages_about_things
from make_data import NEUTERS_FOR_EACH_OTHER, gender_of
from parallel import Passage, read, write

from fairseq_coref import Resolver, augment
from fairseq_coref.augment import Resolving, TextMention
from fairseq_coref.augment.gender import NounLexicon
from fairseq_coref.augment.resolution import resolve_windows
from fairseq_coref.augment.window import MAX_CONTEXT
from fairseq_coref.languages.agreement import NEUTER
from fairseq_coref.languages.de import AGREEMENT

Clusters = list[list[TextMention]]


def found_clusters(passages: Sequence[Passage], resolver: Resolver) -> Iterator[Clusters]:
    """Each noun with the "it"s that stand for it, found in one window at a time, as in translation."""
    sources = (augment.Passage([pair.english for pair in passage]) for passage in passages)
    unresolved = (window for source in sources for window in source.windows(MAX_CONTEXT))
    windows = resolve_windows(unresolved, resolver, "en", Resolving(pronouns=("it",)))
    for passage in passages:
        pronouns = defaultdict(list)
        for last, window in enumerate(islice(windows, len(passage))):
            for cluster in window.clusters or ():
                noun, *rest = (TextMention(max(0, last - MAX_CONTEXT) + each.sentence, *each[1:3]) for each in cluster)
                pronouns[noun] += [each for each in rest if each.sentence == last]
        yield [[noun, *rest] for noun, rest in pronouns.items()]


def known_clusters(thing: Thing, passage: Passage) -> Clusters:
    its = (TextMention(len(passage) - 1, *it.span()) for it in re.finditer(r"\b[Ii]t\b", passage[-1].english))
    return [[TextMention(0, thing.start_char, thing.end_char), *its]]


def cluster_record(passage: Passage, clusters: Clusters) -> str:
    """The passage as a line of a cluster file."""
    sentences = [list(re.finditer(r"\w+|\S", pair.english)) for pair in passage]
    ends = [(number, word.end()) for number, words in enumerate(sentences) for word in words]
    spans = [
        [
            [bisect_left(ends, (each.sentence, char)) for char in (each.start_char + 1, each.end_char)]
            for each in cluster
        ]
        for cluster in clusters
    ]
    return json.dumps({"sentences": [[word[0] for word in words] for words in sentences], "clusters": spans})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ted-pronoun-passages and tatoeba")
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--passages", type=int, default=12000, help="to make")
    parser.add_argument("--resolver", default="en-fast", help="for TED's passages")
    args = parser.parse_args()
    rng = random.Random(1)

    tatoeba = [pair for (pair,) in read(args.data / "tatoeba/train")]
    talks = read(args.data / "ted-pronoun-passages/train")
    pairs = [*tatoeba, *(pair for passage in talks for pair in passage)]
    made = passages_about_things(tatoeba, NounLexicon(pairs, AGREEMENT), args.passages, rng)
    genders = [gender for pair in (*pairs, *(passage[-1] for _, passage in made)) if (gender := gender_of(pair))]
    lacking = (len(genders) - genders.count(NEUTER)) * NEUTERS_FOR_EACH_OTHER - genders.count(NEUTER)
    neuters = [pair for pair in tatoeba if gender_of(pair) == NEUTER]
    rng.shuffle(neuters)

    passages = [
        *zip(talks, found_clusters(talks, Resolver.load(args.resolver)), strict=True),
        *((passage, known_clusters(thing, passage)) for thing, passage in made),
        *(([pair], Clusters()) for pair in islice(cycle(neuters), max(0, lacking))),
    ]
    write(args.prefix, (passage for passage, _ in passages))
    records = "".join(f"{cluster_record(*each)}\n" for each in passages)
    Path(f"{args.prefix}.clusters.jsonl").write_text(records, encoding="utf-8")


if __name__ == "__main__":
    main()

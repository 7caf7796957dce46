"""Generate a small English-German language in which "it" needs the gender of a noun 0 to 3 sentences back.

Nothing in the text tells the antecedent from a distractor: only the clusters do. For each of train, valid and test this
writes SPLIT.en, .de, .docids and .clusters.jsonl, and for valid and test the same documents as a contrastive set.
"""

import argparse
import itertools
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple


class Noun(NamedTuple):
    english: str
    german: str
    pronoun: str


NOUNS = [
    Noun(english, german, pronoun)
    for pronoun, pairs in {
        "er": "dog/Hund table/Tisch tree/Baum spoon/Löffel key/Schlüssel chair/Stuhl",
        "sie": "cat/Katze lamp/Lampe door/Tür fork/Gabel cup/Tasse clock/Uhr",
        "es": "horse/Pferd book/Buch house/Haus knife/Messer bed/Bett car/Auto",
    }.items()
    for english, german in (pair.split("/") for pair in pairs.split())
]
NOMINATIVE = {"er": "der", "sie": "die", "es": "das"}
ACCUSATIVE = {"er": "den", "sie": "die", "es": "das"}
WITH_NOUN = [
    ("{noun} is here", "{nominative} ist hier"),
    ("{noun} stays outside", "{nominative} bleibt draußen"),
    ("we see {noun}", "wir sehen {accusative}"),
    ("we need {noun}", "wir brauchen {accusative}"),
]
WITHOUT_NOUN = [("we wait", "wir warten"), ("we laugh", "wir lachen"), ("nobody comes", "niemand kommt")]
ADJECTIVES = [("red", "rot"), ("old", "alt"), ("small", "klein"), ("heavy", "schwer"), ("cheap", "billig")]


class Clause(NamedTuple):
    english: str
    german: str
    noun: Noun | None = None


@dataclass(frozen=True)
class Story:
    """Some clauses, then "it is ADJECTIVE". Each clause is a sentence, unless the last is joined to the pronoun's."""

    clauses: tuple[Clause, ...]
    is_joined: bool
    adjective: tuple[str, str]
    antecedent: Noun
    case: str  # alone, distractor or swapped

    @property
    def distance(self) -> int:
        nearest = [clause.noun for clause in reversed(self.clauses)].index(self.antecedent)
        return nearest + (not self.is_joined)

    def english(self) -> list[str]:
        return self._sentences([clause.english for clause in self.clauses], "and", f"it is {self.adjective[0]}")

    def german(self, pronoun: str | None = None) -> list[str]:
        ending = f"{pronoun or self.antecedent.pronoun} ist {self.adjective[1]}"
        return self._sentences([clause.german for clause in self.clauses], "und", ending)

    def clusters(self) -> list[list[tuple[int, int, int]]]:
        """Every noun's mentions, as (sentence, start character, end character)."""
        patterns = {noun: f"the {noun.english}" for _, _, noun in self.clauses if noun}
        patterns[self.antecedent] += "|it"
        return [
            [
                (number, *found.span())
                for number, sentence in enumerate(self.english())
                for found in re.finditer(rf"\b({pattern})\b", sentence.lower())
            ]
            for pattern in patterns.values()
        ]

    def _sentences(self, clauses: list[str], conjunction: str, ending: str) -> list[str]:
        if self.is_joined:
            ending = f"{clauses.pop()} {conjunction} {ending}"
        return [f"{sentence[0].upper()}{sentence[1:]}." for sentence in [*clauses, ending]]


def make_clause(noun: Noun | None, rng: random.Random) -> Clause:
    if noun is None:
        return Clause(*rng.choice(WITHOUT_NOUN))
    english, german = rng.choice(WITH_NOUN)
    nominative, accusative = (f"{articles[noun.pronoun]} {noun.german}" for articles in (NOMINATIVE, ACCUSATIVE))
    return Clause(
        english.format(noun=f"the {noun.english}"), german.format(nominative=nominative, accusative=accusative), noun
    )


def make_story(noun: Noun, distractor: Noun | None, repeats: float, rng: random.Random) -> Story:
    """Either noun may be mentioned twice, so that having a cluster does not give the antecedent away."""
    nouns = [noun, distractor] if distractor else [noun]
    length = max(len(nouns), rng.choice([1, 2, 3, 3]))
    extras = [rng.choice(nouns) if rng.random() < repeats else None for _ in range(length - len(nouns))]
    clauses = tuple(make_clause(each, rng) for each in rng.sample([*nouns, *extras], length))
    is_joined = clauses[-1].noun == noun and rng.random() < 0.4
    return Story(clauses, is_joined, rng.choice(ADJECTIVES), noun, "distractor" if distractor else "alone")


def make_stories(
    pairs: list[tuple[Noun, Noun]], seen: set[str], is_training: bool, repeats: float, rng: random.Random
) -> Iterator[Story]:
    """Outside training, every story is new, and one with a distractor comes again with its clusters swapped."""
    while True:
        noun, distractor = rng.sample(rng.choice(pairs), 2)
        story = make_story(noun, distractor if rng.random() < (0.85 if is_training else 0.5) else None, repeats, rng)
        is_hard = sum(clause.noun == distractor for clause in story.clauses) > 1
        if is_training and repeats and not is_hard and rng.random() < 0.8:
            continue  # stories with two clusters are rare, and take a model longest to learn
        text = " ".join(story.english())
        if is_training or text not in seen:
            seen.add(text)
            yield story
            if story.case == "distractor" and story.distance and not is_training:
                yield replace(story, antecedent=distractor, case="swapped")


def cluster_record(story: Story) -> dict[str, object]:
    """The story in the usual JSON lines of coreference, where mentions are counted in words."""
    words = [[(number, word) for word in re.finditer(r"\w+|\.", text)] for number, text in enumerate(story.english())]
    flat = list(itertools.chain(*words))
    first = {(number, word.start()): place for place, (number, word) in enumerate(flat)}
    last = {(number, word.end()): place for place, (number, word) in enumerate(flat)}
    return {
        "sentences": [[word.group() for _, word in sentence] for sentence in words],
        "clusters": [[(first[n, start], last[n, end]) for n, start, end in cluster] for cluster in story.clusters()],
    }


def contrastive_record(story: Story) -> dict[str, object]:
    *source_context, source = story.english()
    *target_context, correct = story.german()
    return {
        "source_context": source_context,
        "source": source,
        "target_context": target_context,
        "correct": correct,
        "incorrect": [story.german(other)[-1] for other in NOMINATIVE if other != story.antecedent.pronoun],
        "tags": {"category": story.case if story.distance else "same sentence", "distance": story.distance},
        "clusters": story.clusters(),
    }


def write_split(prefix: Path, stories: list[Story]) -> None:
    files = {
        "en": [sentence for story in stories for sentence in story.english()],
        "de": [sentence for story in stories for sentence in story.german()],
        "docids": [str(number) for number, story in enumerate(stories) for _ in story.english()],
        "clusters.jsonl": [json.dumps({"doc_key": str(n), **cluster_record(story)}) for n, story in enumerate(stories)],
    }
    if prefix.name != "train":
        files["contrastive.jsonl"] = [json.dumps(contrastive_record(story), ensure_ascii=False) for story in stories]
    for suffix, lines in files.items():
        Path(f"{prefix}.{suffix}").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", metavar="OUT", type=Path)
    parser.add_argument("--train", type=int, default=6000, metavar="N", help="training documents")
    parser.add_argument("--valid", type=int, default=100, metavar="N", help="validation documents")
    parser.add_argument("--test", type=int, default=600, metavar="N", help="test documents")
    parser.add_argument(
        "--repeats", type=float, default=0.6, metavar="P", help="chance that a spare clause repeats a noun"
    )
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    rng = random.Random(args.seed)
    pairs = [(one, other) for one, other in itertools.combinations(NOUNS, 2) if one.pronoun != other.pronoun]
    rng.shuffle(pairs)
    tenth = len(pairs) // 10  # two nouns that meet in one split meet in no other
    split_pairs = {"train": pairs[3 * tenth :], "valid": pairs[:tenth], "test": pairs[tenth : 3 * tenth]}
    args.output.mkdir(parents=True, exist_ok=True)
    seen: set[str] = set()
    for split, own_pairs in split_pairs.items():
        stories = make_stories(own_pairs, seen, split == "train", args.repeats, rng)
        write_split(args.output / split, list(itertools.islice(stories, getattr(args, split))))


if __name__ == "__main__":
    main()

"""Write the experiment's training passages and its contrastive development set. It never reads ContraPro."""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from made_passages import Pair, make_passages

from fairseq_coref.augment.corpus.sentences import group_documents, read_sentences
from fairseq_coref.augment.gender import NounLexicon, translation_of_it
from fairseq_coref.contrastive.sets import ContrastiveExample, format_example
from fairseq_coref.languages.agreement import GENDERS, NEUTER
from fairseq_coref.languages.de import AGREEMENT

HELD_OUT_EVERY = 4  # of the TED passages, in runs of 50, since neighbours come from one talk
MAX_WORDS = 25
DEV_SETS = ("ted", "chat-bcontrast", "chat-wmt24", "wmt-news", "opensubtitles")
NOMINATIVES = dict(zip(GENDERS, ("er", "sie", "es"), strict=True))
_SUBJECT = re.compile(r"(?:^|[,.:\"-] ?|\b(?:and|but|so|because|if|when|that|as|then|now) )it\b|\bit ?'s\b", re.I)
_EMPTY_ES = re.compile(r"\b(gibt|gab|geht|ging|dass|daß|ob|zu)\b")  # then "es" seldom has an antecedent


def read(prefix: Path) -> list[list[Pair]]:
    """A corpus's documents."""
    source, target = (next(prefix.parent.glob(f"{prefix.name}.{language}*")) for language in ("en", "de"))
    docids = prefix.with_suffix(".docids")
    sentences = read_sentences(source, target, "docids" if docids.exists() else "sentences", docids)
    return [[Pair(*sentence[:2]) for sentence in document] for document in group_documents(sentences)]


def write(prefix: Path, documents: Iterable[list[Pair]]) -> None:
    rows = [(*pair, number) for number, document in enumerate(documents) for pair in document]
    for suffix, column in zip(("en", "de", "docids"), zip(*rows, strict=True), strict=True):
        Path(f"{prefix}.{suffix}").write_text("".join(f"{each}\n" for each in column), encoding="utf-8")


def detokenised(text: str) -> str:
    text = re.sub(r" ([.,!?:;]|'(?:s|m|d|t|re|ve|ll)\b|n't)", r"\1", text)
    return text[:1].upper() + text[1:]


def contrastive_examples(document: list[Pair], lexicon: NounLexicon) -> Iterator[ContrastiveExample]:
    """Sentences whose subject "it" is er, sie or es, with a noun of that gender there or in the two before."""
    for number, (english, german) in enumerate(document):
        pronoun = translation_of_it(english, german, AGREEMENT)
        if not (number and pronoun and _SUBJECT.search(english)) or len(english.split()) > MAX_WORDS:
            continue
        before, word, after = german[: pronoun[0]], german[pronoun[0] : pronoun[1]], german[pronoun[1] :]
        if word.lower() == "ihn" or (pronoun.gender == NEUTER and _EMPTY_ES.search(german)):
            continue
        context = document[max(0, number - 3) : number]
        if pronoun.gender in lexicon.genders_in(" ".join([*(each.german for each in context[-2:]), before])):
            others = [each for gender, each in NOMINATIVES.items() if gender != pronoun.gender]
            wrong = [before + (other.capitalize() if word.istitle() else other) + after for other in others]
            tags = {"category": f"it:{word.lower()}"}
            yield ContrastiveExample(
                english, [german, *wrong], [each.english for each in context], [context[-1].german], tags
            )


def balanced(examples: Iterable[ContrastiveExample], each: int, rng: random.Random) -> list[ContrastiveExample]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.tags["category"]].append(example)
    size = min(each, *map(len, groups.values()))
    return [example for name in sorted(groups) for example in rng.sample(groups[name], size)]


def is_instructive(passage: list[Pair], rng: random.Random) -> bool:
    """Whether it has a short sentence with er or sie for "it". As es is so frequent, only a few are taken for that."""
    pronouns = (translation_of_it(*pair, AGREEMENT) for pair in passage if len(pair.english.split()) <= MAX_WORDS)
    genders = {pronoun.gender for pronoun in pronouns if pronoun}
    return bool(genders - {NEUTER}) or (bool(genders) and rng.random() < 0.15)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ted-pronoun-passages, tatoeba and the other corpora")
    parser.add_argument("output", type=Path)
    parser.add_argument("--made", type=int, default=6000, help="passages to make from Tatoeba's sentences")
    parser.add_argument("--dev", type=int, default=200, help="development examples for each pronoun, at most")
    parser.add_argument("--test-lines", type=int, help="from the start of each TED test talk, for BLEU (default: all)")
    args = parser.parse_args()
    rng = random.Random(1)

    passages = read(args.data / "ted-pronoun-passages/train")
    held_out = [passage for number, passage in enumerate(passages) if number // 50 % HELD_OUT_EVERY == 0]
    kept = [passage for number, passage in enumerate(passages) if number // 50 % HELD_OUT_EVERY]
    tatoeba = [pair for (pair,) in read(args.data / "tatoeba/train")]
    talks = read(args.data / "ted/train")
    lexicon = NounLexicon([*tatoeba, *(pair for document in passages + talks for pair in document)], AGREEMENT)

    for name in DEV_SETS:
        documents = read(args.data / name / "dev")
        held_out += [[Pair(*map(detokenised, pair)) for pair in document] for document in documents]
    examples = balanced((each for text in held_out for each in contrastive_examples(text, lexicon)), args.dev, rng)

    args.output.mkdir(parents=True, exist_ok=True)
    (args.output / "dev.jsonl").write_text("".join(f"{format_example(each)}\n" for each in examples), encoding="utf-8")
    write(args.output / "passages", (passage for passage in kept if is_instructive(passage, rng)))
    write(args.output / "made", make_passages(tatoeba, lexicon, args.made, rng))
    write(args.output / "test", [talk[: args.test_lines] for talk in read(args.data / "ted/test")])


if __name__ == "__main__":
    main()

"""Write the experiment's training passages, its development sets and its test texts. It never reads ContraPro."""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from made_passages import Pair, passages_about_things
from parallel import Passage, around_pronouns, read, running_text, write

from fairseq_coref import Translator
from fairseq_coref.augment.gender import NounLexicon, translation_of_it
from fairseq_coref.contrastive.sets import ContrastiveExample, format_example
from fairseq_coref.languages.agreement import GENDERS, NEUTER
from fairseq_coref.languages.de import AGREEMENT

NEUTERS_FOR_EACH_OTHER = 4  # in real text, four in five translations of "it" are es
REAL_SHARE, MADE_SHARE, ALONE_SHARE = 0.2, 0.2, 0.025  # of the passages; those with es then restore that mix
USES = 3  # of each sentence that restores it, after different ones
MAX_WORDS, MAX_PASSAGE_WORDS = 18, 50
DEV_CORPORA = ("ted/train", "ted/dev", "chat-bcontrast/dev")
MORE_DEV_FILES = ("europarl/*.docids", "wmt-news/*.docids")  # `download` lacks these; they triple the contrastive set
NOMINATIVES = dict(zip(GENDERS, ("er", "sie", "es"), strict=True))
_SUBJECT = re.compile(r"(?:^|[,.:\"-] ?|\b(?:and|but|so|because|if|when|that|as|then|now) )it\b|\bit ?'s\b", re.I)
_EMPTY_ES = re.compile(r"\b(gibt|gab|geht|ging|dass|daß|ob|zu)\b")  # then "es" seldom has an antecedent


def gender_of(pair: Pair) -> str | None:
    """That of the pronoun for "it", in a sentence that is short enough to train on."""
    pronoun = translation_of_it(*pair, AGREEMENT) if len(pair.english.split()) <= MAX_WORDS else None
    return pronoun and pronoun.gender


def real_passages(documents: Iterable[Passage], count: int, rng: random.Random) -> list[Passage]:
    """Short stretches whose last sentence, and no other, will be trained on, with as many es as real text has."""
    neuters, others = {}, {}
    for document in documents:
        for number, pair in enumerate(document):
            if number and (gender := gender_of(pair)):
                stretches = (document[max(0, number - reach) : number + 1] for reach in (2, 1))
                if passage := next(filter(_suits_training, stretches), None):
                    (neuters if gender == NEUTER else others)[pair.english] = passage
    size = min(count // (NEUTERS_FOR_EACH_OTHER + 1), len(others), len(neuters) // NEUTERS_FOR_EACH_OTHER)
    return rng.sample([*others.values()], size) + rng.sample([*neuters.values()], size * NEUTERS_FOR_EACH_OTHER)


def _suits_training(passage: Passage) -> bool:
    words = sum(len(pair.english.split()) for pair in passage)
    return words <= MAX_PASSAGE_WORDS and not any(map(gender_of, passage[:-1]))


def tatoeba_passages(pairs: list[Pair], lexicon: NounLexicon, count: int, rng: random.Random) -> list[Passage]:
    """Made passages, and sentences that hold their own antecedent, among four times as many with es."""
    made = [passage for _, passage in passages_about_things(pairs, lexicon, round(count * MADE_SHARE), rng)]
    short = [Pair(*pair) for pair in dict(pairs).items() if len(pair[0]) < 60]
    rng.shuffle(short)
    neuters = [pair for pair in short if gender_of(pair) == NEUTER]
    alone = [pair for pair in short if gender_of(pair) in lexicon.genders_in(pair.german) - {NEUTER}]
    alone = alone[: round(count * ALONE_SHARE)]

    made_neuters = sum(gender_of(passage[-1]) == NEUTER for passage in made)
    lacking = (len(made) - made_neuters + len(alone)) * NEUTERS_FOR_EACH_OTHER - made_neuters
    endings = [*alone, *neuters[: lacking // USES] * USES]
    plain = [pair for pair in short if not re.search(r"\b[Ii]t\b", pair.english)][: len(made)]
    openings = [*plain, *(passage[0] for passage in made)]
    harmless = [pair for pair in openings if lexicon.genders_in(pair.german) <= {NEUTER}]
    # After "Tom put down his coffee", es for "It was superb" would be wrong German.
    takes_any = (gender_of(pair) != NEUTER or _EMPTY_ES.search(pair.german) for pair in endings)
    pools = [openings if each else harmless for each in takes_any]
    return [*made, *([rng.choice(pool), pair] for pool, pair in zip(pools, endings, strict=True))]


def corrected(pair: Pair, translation: str) -> Pair | None:
    """The model's own translation with the reference's pronoun, so that there is nothing else to learn."""
    right, own = (translation_of_it(pair.english, german, AGREEMENT) for german in (pair.german, translation))
    if right is None or own is None:
        return None
    if right.gender != own.gender:
        word = pair.german[right.start_char : right.end_char].lower()
        word = word.capitalize() if translation[own.start_char].isupper() else word
        translation = translation[: own.start_char] + word + translation[own.end_char :]
    return Pair(pair.english, translation)


def with_own_translations(passages: list[Passage], translator: Translator) -> list[Passage]:
    """Those passages whose last sentence can be `corrected`."""
    sources = sorted({passage[-1].english for passage in passages}, key=lambda text: (len(text), text))
    own = {text: each for text, (each,) in zip(sources, translator.translate([each] for each in sources), strict=True)}
    endings = (corrected(passage[-1], own[passage[-1].english]) for passage in passages)
    return [[*passage[:-1], last] for passage, last in zip(passages, endings, strict=True) if last and gender_of(last)]


def contrastive_examples(document: Passage, lexicon: NounLexicon) -> Iterator[ContrastiveExample]:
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


def balanced(examples: Iterable[ContrastiveExample], rng: random.Random) -> list[ContrastiveExample]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.tags["category"]].append(example)
    size = min(map(len, groups.values()))
    return [example for name in sorted(groups) for example in rng.sample(groups[name], size)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ted-pronoun-passages, tatoeba and the other corpora")
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small", help="its translations become the targets")
    parser.add_argument("--passages", type=int, default=15000, help="to try; some lack a pronoun in that translation")
    parser.add_argument("--test-lines", type=int, help="from the start of each TED test talk, for BLEU (default: all)")
    args = parser.parse_args()
    rng = random.Random(1)

    documents = read(args.data / "ted-pronoun-passages/train") + read(args.data / "chat-bcontrast/train")
    tatoeba = [pair for (pair,) in read(args.data / "tatoeba/train")]
    lexicon = NounLexicon([*tatoeba, *(pair for document in documents for pair in document)], AGREEMENT)
    real = real_passages(documents, round(args.passages * REAL_SHARE), rng)
    made = tatoeba_passages(tatoeba, lexicon, args.passages, rng)
    translator = Translator.load(args.model, coreference=False, beam=1)
    passages = with_own_translations(real + made, translator)
    print(*(f"{count} {gender}" for gender, count in Counter(gender_of(each[-1]) for each in passages).items()))

    dev = [text for name in DEV_CORPORA for text in read(args.data / name)]
    files = sorted(file for pattern in MORE_DEV_FILES for file in args.data.glob(pattern))
    texts = [*dev, *(text for file in files for text in read(file.with_suffix("")))]
    examples = balanced((each for text in texts for each in contrastive_examples(text, lexicon)), rng)
    talks = read(args.data / "ted/test")

    args.output.mkdir(parents=True, exist_ok=True)
    (args.output / "dev.jsonl").write_text("".join(f"{format_example(each)}\n" for each in examples), encoding="utf-8")
    write(args.output / "train", passages)
    write(args.output / "dev", around_pronouns(dev))
    write(args.output / "running", around_pronouns(running_text(args.data)))
    write(args.output / "test", [talk[: args.test_lines] for talk in talks])


if __name__ == "__main__":
    main()

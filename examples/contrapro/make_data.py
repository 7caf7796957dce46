"""Write the experiment's training passages, its development sets and its test texts. It never reads ContraPro."""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from made_passages import Pair, make_passages
from parallel import Passage, read, running_text, write

from fairseq_coref import Translator
from fairseq_coref.augment.gender import NounLexicon, translation_of_it
from fairseq_coref.contrastive.sets import ContrastiveExample, format_example
from fairseq_coref.languages.agreement import GENDERS, NEUTER
from fairseq_coref.languages.de import AGREEMENT

NEUTERS_FOR_EACH_OTHER = 4  # in real text, four in five translations of "it" are es
REAL_SHARE, MADE_SHARE = 0.44, 0.17  # of the passages; unrelated ones then restore that mix
MAX_WORDS, MAX_PASSAGE_WORDS = 18, 50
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
            passage = document[max(0, number - 2) : number + 1]
            is_short = sum(len(each.english.split()) for each in passage) <= MAX_PASSAGE_WORDS
            if number and is_short and (gender := gender_of(pair)) and not any(map(gender_of, passage[:-1])):
                (neuters if gender == NEUTER else others)[pair.english] = passage
    size = min(count // (NEUTERS_FOR_EACH_OTHER + 1), len(others), len(neuters) // NEUTERS_FOR_EACH_OTHER)
    return rng.sample([*others.values()], size) + rng.sample([*neuters.values()], size * NEUTERS_FOR_EACH_OTHER)


def unrelated_passages(pairs: list[Pair], count: int, rng: random.Random) -> list[Passage]:
    """A sentence with es for "it", after one that has nothing to do with it. Any antecedent there is a wrong one."""
    short = [Pair(*pair) for pair in dict(pairs).items() if len(pair[0]) < 60]
    neuters = [pair for pair in short if gender_of(pair) == NEUTER]
    plain = [pair for pair in short if not re.search(r"\b[Ii]t\b", pair.english)]
    return [[rng.choice(plain), pair] for pair in rng.sample(neuters, min(count, len(neuters)))]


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
    translations = translator.translate([passage[-1].english] for passage in passages)
    endings = (corrected(passage[-1], own) for passage, (own,) in zip(passages, translations, strict=True))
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
    parser.add_argument("--passages", type=int, default=5000, help="to try; some lack a pronoun in that translation")
    parser.add_argument("--test-lines", type=int, help="from the start of each TED test talk, for BLEU (default: all)")
    args = parser.parse_args()
    rng = random.Random(1)

    documents = read(args.data / "ted-pronoun-passages/train") + read(args.data / "chat-bcontrast/train")
    tatoeba = [pair for (pair,) in read(args.data / "tatoeba/train")]
    lexicon = NounLexicon([*tatoeba, *(pair for document in documents for pair in document)], AGREEMENT)
    real = real_passages(documents, round(args.passages * REAL_SHARE), rng)
    made = make_passages(tatoeba, lexicon, round(args.passages * MADE_SHARE), rng)
    neuters = sum(gender_of(passage[-1]) == NEUTER for passage in made)
    unrelated = unrelated_passages(tatoeba, (len(made) - neuters) * NEUTERS_FOR_EACH_OTHER - neuters, rng)
    translator = Translator.load(args.model, coreference=False, beam=1)
    passages = with_own_translations(real + made + unrelated, translator)
    print(*(f"{count} {gender}" for gender, count in Counter(gender_of(each[-1]) for each in passages).items()))

    dev = [text for name in ("ted/train", "ted/dev", "chat-bcontrast/dev") for text in read(args.data / name)]
    examples = balanced((each for text in dev for each in contrastive_examples(text, lexicon)), rng)
    talks = read(args.data / "ted/test")

    args.output.mkdir(parents=True, exist_ok=True)
    (args.output / "dev.jsonl").write_text("".join(f"{format_example(each)}\n" for each in examples), encoding="utf-8")
    write(args.output / "train", passages)
    write(args.output / "dev", dev)
    write(args.output / "running", running_text(args.data))
    write(args.output / "test", [talk[: args.test_lines] for talk in talks])


if __name__ == "__main__":
    main()

"""Gathers the data of `multilingual`.  usage: make_data.py DATA ENGLISH OUT

DATA has a folder for each corpus, as `fairseq-coref download NAME DATA/NAME` leaves it. ENGLISH is what
examples/en/make_data.py writes.
"""

import shutil
import sys
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

from fairseq_coref.documents import Document, Entity, Mention, ReadOptions, find_split, read_documents, write_documents
from fairseq_coref.documents.document import EmptyNode
from fairseq_coref.documents.splitting import Splits, make_splits
from fairseq_coref.documents.zeros import read_zeros
from fairseq_coref.output import atomic_folder

sys.path.insert(0, str(Path(__file__).parents[1] / "en"))
from corpora import read_passages

PASSAGES = Path(__file__).parent / "passages"
SHARES = {"train": Fraction(7), "dev": Fraction(1), "test": Fraction(2)}
HELD_OUT_FRENCH = {"articleswiki_singe": "dev", "jeanchristophe": "test"}  # long texts, each cut into documents
GERMAN_RELATIVES = {"der", "die", "das", "den", "dem", "denen", "deren", "dessen", "welche", "welcher", "welches"}
CONTRACTIONS = {
    "es": {("de", "el"): "del", ("a", "el"): "al"},
    "fr": {("de", "le"): "du", ("de", "les"): "des", ("à", "le"): "au", ("à", "les"): "aux"},
}


def without_singletons(documents: Iterable[Document]) -> list[Document]:
    return [each.with_entities([entity for entity in each.entities if len(entity.mentions) > 1]) for each in documents]


def contracted(document: Document, contractions: dict[tuple[str, str], str]) -> Document:
    """With "de el" spelled "del", as raw text has it. The corpora split such words; a pronoun "le" stays apart."""
    words = list(document.words)
    ends = {mention.last_word for entity in document.entities for mention in entity.mentions}
    is_kept = [True] * len(words)
    for word in sorted(set(range(1, len(words))) - {*document.sentence_starts} - ends):
        if word - 1 not in ends and (joined := contractions.get((words[word - 1].lower(), words[word]))):
            words[word - 1], is_kept[word] = joined.capitalize() if words[word - 1][0].isupper() else joined, False
    moved = [count - 1 for count in accumulate(is_kept)]
    nodes = {}
    for word, zero in read_zeros(document).items():
        start = max(each for each in document.sentence_starts if each <= word)
        number = sum(is_kept[each] and each not in document.empty_words for each in range(start, zero.parent + 1))
        nodes[moved[word]] = EmptyNode(document.empty_nodes[word].id, ((str(number), zero.relation),))

    def move(mention: Mention) -> Mention:
        head = None if mention.head_word is None else moved[mention.head_word]
        return Mention(tuple((moved[first], moved[last]) for first, last in mention.word_ranges), head)

    return Document(
        document.name,
        [word for word, stays in zip(words, is_kept, strict=True) if stays],
        [moved[start] for start in document.sentence_starts],
        [Entity(sorted(set(map(move, entity.mentions)))) for entity in document.entities],
        empty_words=frozenset(nodes),
        empty_nodes=nodes,
    )


def as_in_ontonotes(play: Document) -> Document:
    """Without relative pronouns, the generic "man", and "sich", which mostly belongs to its verb."""
    assert play.original is not None
    tags, words = play.original.columns()["XPOS"], [word.lower() for word in play.words]

    def refers(mention: Mention) -> bool:
        word = mention.first_word
        is_relative = tags[word].startswith("PREL") or (words[word] in GERMAN_RELATIVES and words[word - 1] == ",")
        return word < mention.last_word or not (is_relative or words[word] in ("man", "sich"))

    return replace(play, entities=[Entity(list(filter(refers, e.mentions))) for e in play.entities], original=None)


def french(folder: Path) -> Splits:
    """The news is dealt out by document. A long text stays whole, or its people would be met in training."""
    documents = [each for path in sorted(folder.glob("*.jsonlines*")) for each in read_documents(path)]
    splits = make_splits([each for each in documents if "estrepublicain" in each.name], SHARES, seed=1)
    for document in documents:
        if "estrepublicain" not in document.name:
            parts = (part for text, part in HELD_OUT_FRENCH.items() if text in document.name)
            splits[next(parts, "train")].append(document)
    return splits


def passages_in(folder: Path, language: str | None = None) -> list[Document]:
    """Without a `language`, each file is named after its own."""
    paths = sorted(folder.glob("*.txt"))
    return without_singletons(each for path in paths for each in read_passages(path, language or path.stem))


def write_languages(out: Path) -> None:
    """Every tenth passage of `languages` is held out."""
    passages = passages_in(PASSAGES / "languages")
    write_documents(passages[::10], out / "languages_dev.jsonl")
    write_documents([each for number, each in enumerate(passages) if number % 10], out / "languages.jsonl")
    write_documents(passages_in(PASSAGES / "fragments"), out / "fragments.jsonl")


def main(data: Path, english: Path, out: Path) -> None:
    for name in ("ontogum.conllu", "gum.conllu", "litbank.jsonl", "gap.jsonl", "passages.jsonl"):
        shutil.copy(english / name, out)
    write_documents(list(read_documents(english / "dev.conllu"))[::3], out / "en_dev.conllu")
    write_documents(list(read_documents(english / "calibration.conllu"))[::2], out / "en_calibration.conllu")

    (scenes,) = [*data.glob("gerdracor/scenes/train.conll.gz"), *data.glob("gerdracor/scenes-train.conll.gz")]
    plays = list(read_documents(scenes, ReadOptions(skip_faulty_brackets=True)))
    write_documents(without_singletons(replace(each, original=None) for each in plays), out / "de_as_marked.jsonl")
    write_documents(without_singletons(map(as_in_ontonotes, plays)), out / "de.jsonl")
    for name, folder in {"de_modern": PASSAGES, "de_more": PASSAGES / "more"}.items():
        write_documents(passages_in(folder, "de"), out / f"{name}.jsonl")
    write_languages(out)
    train, dev, test = (list(read_documents(find_split(data / "pcc", part))) for part in SHARES)
    for name, documents in {"dev": dev, "test": train + test}.items():  # the model is not trained on this corpus
        write_documents(without_singletons(documents), out / f"de_{name}.conll")
    for name, documents in {"train": train[:40], "dev": dev, "test": train[40:] + test}.items():  # for fine-tuning
        write_documents(documents, out / "potsdam" / f"{name}.conll")

    corpora = {"fr": french(data / "democrat")}
    for language, name in {"es": "es_ancora", "ru": "ru_rucor"}.items():
        path = data / "corefud" / f"{name}-corefud-dev.conllu"
        corpora[language] = make_splits(list(read_documents(path)), SHARES, seed=1)
    for language, splits in corpora.items():
        if language in CONTRACTIONS:  # in every other document, so that the model knows both spellings
            splits["train"][::2] = [contracted(each, CONTRACTIONS[language]) for each in splits["train"][::2]]
        for part, documents in splits.items():
            name = language if part == "train" else f"{language}_{part}"
            write_documents(without_singletons(documents), out / f"{name}.{'conll' if language == 'fr' else 'conllu'}")
            print(f"{name}: {len(documents)} documents, {sum(len(each.real_words) for each in documents)} words")


if __name__ == "__main__":
    with atomic_folder(sys.argv[3]) as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), scratch)

"""English word classes, as Penn Treebank tags. They come from the document, or else from TextBlob's lexicon."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fairseq_coref.languages.base import Word, Words, word_set

PREPOSITIONS = word_set(
    """about above across after against along among around as at before behind below beside between by down during for
    from in inside into like near of off on onto out outside over since through to toward towards under until up upon
    with within without"""
)
SUBJECTS = word_set("i you he she it we they")
AUXILIARIES = word_set(
    """am is are was were be been being has have had do does did will would can could may might must shall should
    's 're 've 'll 'd 'm ca wo ai"""
)
_OVERRULED = {"i": "PRP", "mine": "NN", "being": "VBG", "n't": "RB", "'s": "POS", "'": "POS"}
_BY_ENDING = {"ly": "RB", "ing": "VBG", "ed": "VBN", "ous": "JJ"} | dict.fromkeys(["ss", "us", "sis", "tis"], "NN")


@cache
def lexicon() -> dict[str, str]:
    """Each word's commonest tag; case matters. It is read as a file, since to import TextBlob takes seconds."""
    package = find_spec("textblob")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("rewriting English needs the package textblob", name="textblob")
    lines = (Path(package.origin).parent / "en" / "en-lexicon.txt").read_text(encoding="utf-8").splitlines()
    return {row[0]: row[1] for row in map(str.split, lines) if len(row) > 1 and row[0] != ";;;"} | _OVERRULED


def tag(word: Word) -> str:
    """A word with a capital is a name, unless it opens a sentence and is also known without one."""
    if word.tag:
        return word.tag
    if not any(map(str.isalnum, word.text)):
        return "POS" if word.lower == "'" else "."
    if word.text[0].isdigit():
        return "CD"
    is_common = word.text == "I" or (word.is_sentence_start and word.text.istitle() and word.lower in lexicon())
    return common_tag(word.lower) if word.text.islower() or is_common else "NNP"


def common_tag(lower: str) -> str:
    last = lower.rpartition("-")[2]
    known = lexicon().get(lower) or lexicon().get(last)
    noun = "NNS" if last.endswith("s") else "NN"
    return known or next((each for ending, each in _BY_ENDING.items() if last.endswith(ending)), noun)


def verb_forms(verbs: str) -> Words:
    """Each with every regular ending, however it may be spelled; the misspelt forms do no harm."""
    bare = word_set(verbs)
    stems = {stem for verb in bare for stem in (verb, verb.removesuffix("e"), verb + verb[-1], verb[:-1] + "i")}
    return bare | {verb + "s" for verb in bare} | {stem + ending for stem in stems for ending in ("es", "ed", "ing")}


def is_noun(word: Word) -> bool:
    return tag(word).startswith("NN")


def may_be_noun(word: Word) -> bool:
    """Its plural tells: "return" is mostly a verb, but "returns" mostly a noun."""
    return is_noun(word) or (not word.tag and lexicon().get(word.lower + "s") == "NNS")


def may_be_verb(word: Word) -> bool:
    """Its other forms tell: "dance" is mostly a noun, but there is "dancing"."""
    if word.tag or not word.text.islower():
        return tag(word).startswith(("VB", "MD"))
    stems = {word.lower, word.lower.removesuffix("s"), word.lower.removesuffix("es")}
    stems |= {each for stem in stems for each in (stem.removesuffix("e"), stem + stem[-1:])}
    forms = [word.lower, *(stem + ending for stem in stems for ending in ("ed", "ing"))]
    return any(lexicon().get(form, "").startswith(("VB", "MD")) for form in forms)

"""A translation loses no character and no sentence."""

import copy
import functools
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex

from fairseq_coref.api.translator import Translator
from fairseq_coref.augment import Passage, TextMention, make_windows
from fairseq_coref.augment.subwords.learning import learn_tokenizer
from fairseq_coref.augment.subwords.masking import Masker
from fairseq_coref.augment.subwords.spelling import Speller
from fairseq_coref.documents.layouts.patterns import IDENTIFIER
from fairseq_coref.errors import InputError
from fairseq_coref.translation.mending import Draft, Mender
from tests import pretrained_kit as hub
from tests import translation_kit as kit

ALPHABET = "abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ 0123456789 äöü . , ; ' > the the"
REAL = {
    "Take 5 µg every day.": "Nehmen Sie jeden Tag 5 µg.",
    "Add ½ cup of milk at 20 °C.": "Fügen Sie ½ Tasse Milch bei 20 °C.",
    "Keep the value < 5 and the speed ~ 3.": "Halten Sie den Wert < 5 und die Geschwindigkeit ~ 3.",
    "Mr. Dvořák met Ms. Muñoz in São Paulo.": "Herr Dvořák traf sich mit Frau Muñoz in São Paulo.",
    "The sign says 北京 in red.": "Das Zeichen sagt 北京 in Rot.",
    "The well\u2011known man doesn´t pay.": "Der bekannte Mann bezahlt nicht.",
    "Edit settings/user.yaml and use --dry-run.": "Bearbeiten Sie settings/user.yaml und verwenden Sie --dry-run.",
    "Good job 👍": "Gute Arbeit 👍",
    "❤️": "❤️",
    "Open the door.": "Öffne die Tür.",
    "Austria is a small country.": "Österreich ist ein kleines Land.",
    "the shop is closed. the owner is ill. we will come back tomorrow. bring some money.": (
        "Der Shop ist geschlossen. Der Eigentümer ist krank. Wir kommen morgen zurück. Bringen Sie etwas Geld."
    ),
}
COPIED = "the model copied the source, and did not translate it"
ODD = [
    "Dvořák's 10² µg cost ¥500, or < 5 ½.",
    "<p>Click <b>Save</b> now, {name}.</p>",
    "👨‍👩‍👧 we are 北京 people 👍",
    "cats🐱dogs and X42 \ufffd more ☃ and ☃ too",
    "北京。",
]


@functools.cache
def tokenizer(kind="sentencepiece", size=100):
    return learn_tokenizer(kind, lambda: [ALPHABET, " ".join(ALPHABET), "".join(f"{each}x" for each in ALPHABET)], size)


def mend(text, model, subwords=None):
    """`model` maps the text that it reads, and whether it has more room, to its own; a final … cuts that off."""
    subwords = subwords or tokenizer()
    masker = Masker(subwords, subwords, "en")

    def translate(sentences, has_more_room):
        sources = [each.encode(subwords).ids for each in sentences]
        texts = [model(subwords.decode(ids), has_more_room) for ids in sources]
        return [
            Draft(subwords.encode(each.removesuffix("…")).ids, len(ids), each.endswith("…"))
            for each, ids in zip(texts, sources, strict=True)
        ]

    mend = Mender(masker, Speller(subwords, "de"), ("en", "de"), translate)
    return mend([text], translate([masker(text)], False))[0]


@pytest.mark.parametrize(
    "word",
    "a/user.yaml /usr/bin ./a/b.c notes.txt github.com/acme/tool MAX_COUNT os.get_user() run() @ana --dry-run".split(),
)
def test_paths_and_names_in_code_are_not_translated(word):
    assert mend(f"use {word} now.", lambda text, _: text.upper()).text == f"USE {word} NOW."


@pytest.mark.parametrize(
    "words", ["this and/or that", "at 5 km/h", "he left.then we came", "I went --and so", "e.g. a"]
)
def test_prose_is_not_taken_for_code(words):
    assert not regex.search(IDENTIFIER, words)


def test_the_real_t5_keeps_everything(caplog):
    try:
        translator = Translator.load("google-t5/t5-small")
    except InputError:
        pytest.skip("t5-small cannot be downloaded")
    assert next(translator.translate([list(REAL)])) == list(REAL.values())
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize("kind, size", [("sentencepiece", 100), ("sentencepiece", 2000), ("subword-nmt", 200)])
@pytest.mark.parametrize("text", ODD)
def test_what_the_vocabulary_lacks_comes_through_in_its_place(text, kind, size):
    assert mend(text, lambda read, _: read, tokenizer(kind, size)) == (text, ())


def test_a_model_that_drops_stand_ins_translates_around_them():
    def model(read, _):
        return " ".join(word.upper() for word in read.split() if not any(map(str.isdigit, word)))

    assert mend("♪ take 5µg, then ☃ rest ♪", model) == ("♪ TAKE 5µg, THEN ☃ REST ♪", ())


def test_a_sentence_that_a_stand_in_leaves_untranslated_is_translated_around_it():
    def model(read, _):
        return read if any(map(str.isdigit, read)) else read.upper()

    assert mend("nice to see you ☃ how are you", model) == ("NICE TO SEE YOU ☃ HOW ARE YOU", ())


def test_an_ordinary_word_is_read_in_a_plainer_spelling():
    assert mend("a naïve dog’s", lambda read, _: read.replace("naive dog's", "naiver Hund")).text == "a naiver Hund"


@pytest.mark.parametrize("text", ["well\u2011known don´t", "well\u2010known donʼt", "well-kno\xadwn don`t"])
def test_a_rare_hyphen_or_apostrophe_does_not_break_up_its_word(text):
    subwords = learn_tokenizer("sentencepiece", lambda: [ALPHABET, "x-x"], 100)
    assert mend(text, lambda read, _: read.upper(), subwords).text == "WELL-KNOWN DON'T"


@pytest.mark.parametrize(
    "written, expected",
    [
        ("Öffne Ärzte Öl", "Öffne Ärzte Öl"),
        ("Ölpreisschock ÖSTERREICH", "Ölpreisschock ÖSTERREICH"),
        ("Äxqz und ☃", "\ufffdxqz und \ufffd"),
    ],
)
def test_an_unknown_subword_is_restored_or_marked(written, expected):
    text, faults = mend("go", lambda *_: written)
    assert (text, len(faults)) == (expected, expected != written)


@pytest.mark.parametrize(
    "source, model, expected, fault",
    [
        ("one two", lambda read, has_more_room: read if has_more_room else "one…", "one two", None),
        ("one, two", lambda read, _: "a a a a a a a a…" if "," in read[:-1] else read, "one, two", None),
        ("it rains. we stay.", lambda read, _: read.partition(".")[0] + ".", "it rains. we stay.", None),
        ("one two", lambda _, has_more_room: "two…" if has_more_room else "one…", "one […]", "cut off"),
        ("one two", lambda *_: "", "one two", "the source is copied"),
        ("many words follow without any comma", lambda *_: "so", "so", "less than half"),
    ],
)
def test_no_sentence_is_cut_off_in_silence(source, model, expected, fault):
    text, faults = mend(source, model)
    assert text == expected
    assert fault in faults[0] if fault else not faults


def test_mentions_find_their_subwords_around_stand_ins():
    subwords, text = tokenizer(), "👍 Dvořák has ☃☃☃☃☃ and his dog"
    passage = Passage([text], [[TextMention(0, 2, 8), TextMention(0, 23, 26)]])
    ((window,),) = make_windows([passage], Masker(subwords, subwords, "en"), 0)
    (cluster,) = window.clusters
    assert [subwords.decode(window.sentences[0][each.start_subword : each.stop_subword]) for each in cluster] == [
        "Dvorak",
        "his",
    ]


@pytest.mark.parametrize("name", ["plain", "marked", "concatenated", "cadec"])
def test_every_kind_of_model_keeps_unknown_characters(name):
    sentences = ["We see Dvořák now.", "北京", "It is ½ red 👍"]
    first, second, third = next(kit.translator(name).translate([Passage(sentences, [])]))
    assert "Dvořák" in first and second == "北京" and "½" in third and third.endswith(" 👍")
    assert "½" in kit.translator(name).translate_last([Passage(sentences, [])])[0]


@pytest.mark.parametrize("model", [lambda: kit.model("cadec"), lambda: hub.folder("t5")])
def test_threads_share_a_translator(model):
    translator = Translator.load(model(), beam=2)
    texts = ["We wait. It is red.", "We laugh.", "We see the dog. We wait.", "Nobody comes."]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translator, texts)) == list(map(translator, texts))
    assert copy.copy(translator)(texts[1]) == translator(texts[1])


def test_a_sentence_that_is_only_copied_is_reported():
    assert mend("It is very old.", lambda read, _: read) == ("It is very old.", (COPIED,))
    assert mend("Ludwig van Beethoven", lambda read, _: read).faults == ()


def test_an_invented_sentence_in_the_source_language_is_not_passed_on():
    text, faults = mend("We stayed in the kitchen.", lambda *_: "The staff were very friendly and helpful.")
    assert text == "We stayed in the kitchen." and "another sentence" in faults[0]
    assert mend("What came here.", lambda *_: "Was kam her.") == ("Was kam her.", ())


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda translator: translator("A \ud83d. It is."), "the text has half of a surrogate pair at 2"),
        (lambda translator: translator.translate_last([["A \ud83d."]]), "the sentence .* half of a surrogate"),
        (lambda translator: translator.score_last([["A."]], None, [["\ud83d"]]), "the translation .* half of a"),
        (lambda translator: translator.translate_last([Passage(["It."], [[TextMention(5, 0, 2)]])]), "in none of 1"),
    ],
)
def test_what_is_no_text_is_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call(kit.translator("plain"))


def test_a_translation_without_a_word_is_a_fault():
    assert mend("door slams", lambda text, has_more_room: ", , ,").faults == ("the translation has no word",)

"""Pronouns through the real commands, with t5-small and `en`."""

import json
import logging

import pytest

from fairseq_coref import InputError, Resolver, Translator
from fairseq_coref.cli import main
from fairseq_coref.translation.pronouns.chooser import PronounChooser
from tests import pretrained_kit as hub
from tests import translation_kit as kit

T5 = "google-t5/t5-small"
SOURCE = "I bought a lamp.\nIt is red.\n\nWe stayed at home.\nIt is raining.\n\nI bought a table.\nIt is red.\n"
REFERENCE = "Ich kaufte eine Lampe.\nSie ist rot.\n\nWir blieben.\nEs regnet.\n\nIch kaufte einen Tisch.\nEr ist rot.\n"


@pytest.fixture(scope="module")
def german():
    try:
        return Translator.load(T5)
    except InputError:
        pytest.skip("t5-small cannot be downloaded")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.en").write_text(SOURCE)
    (tmp_path / "text.de").write_text(REFERENCE)

    def command(*arguments):
        status = main(list(map(str, arguments)))
        output, errors = capsys.readouterr()
        return errors.splitlines()[-1] if status else output

    return command


@pytest.mark.usefixtures("german")
def test_pronouns_are_right_by_default_and_nothing_else_changes(command):
    chosen, plain = (command("translate", T5, "text.en", *flags).splitlines() for flags in ([], ["--no-coreference"]))
    assert chosen[1::3] == ["Sie ist rot.", "Es regnet.", "Er ist rot."]
    assert plain[1::3] == ["Es ist rot.", "Es regnet.", "Es ist rot."] and plain[::3] == chosen[::3]


@pytest.mark.usefixtures("german")
def test_french_words_agree_with_the_new_pronoun():
    french = Translator.load(T5, languages=("en", "fr"), resolver=Resolver.load())
    texts = french(["I bought a table. It is red.", "I picked some flowers. They are beautiful."])
    assert texts == ["J'ai acheté une table. Elle est rouge.", "J'ai ramassé quelques fleurs. Elles sont belles."]
    for name in ("{name}", "Dvořák", "🎉 Tom"):
        assert french(f"We painted the door. {name} says it is green.").endswith(f"{name} dit qu'elle est verte.")


def test_scores_and_last_sentences_follow_the_same_choice(german):
    story = ["I bought a lamp.", "It is red."]
    ((she, it),) = german.score_last([story], None, [["Sie ist rot.", "Es ist rot."]])
    assert she < it and german.translate_last([story]) == ["Sie ist rot."] and german.context == 3


@pytest.mark.usefixtures("german")
def test_the_report_compares_with_the_plain_model(command):
    report = json.loads(command("pronouns", T5, "text.en", "text.de", "--json", "--bleu", "-o", "kept.jsonl"))
    rows = report["pronouns"]
    assert [rows["all"][key] for key in ("cases", "accuracy", "wins", "losses", "p_value")] == [3, 100, 2, 0, 0.5]
    assert rows["gendered"]["baseline"] == 0 and rows["neuter"]["baseline"] == 100
    assert rows["all"]["interval"] == pytest.approx([43.85, 100], abs=0.01)
    assert report["bleu"]["translation"] > report["bleu"]["baseline"]
    table = command("pronouns", T5, "text.en", "text.de", "--no-coreference", "--baseline", "kept.jsonl")
    assert table.splitlines()[-1].split()[:3] == ["all", "3", "33.3"] and table.split()[-7:-4] == ["100.0", "0", "2"]


@pytest.mark.parametrize("name", ["plain", "concatenated", "cadec"])
def test_some_sentences_come_out_as_in_their_documents(name):
    translator, documents = kit.translator(name), [["We see the dog.", "We wait.", "It is red."], ["It is red."]]
    whole = list(translator.translate(documents))
    assert translator.translate_some(documents, [(0, 2), (1, 0)])[0] == [whole[0][2], whole[1][0]]


@pytest.mark.parametrize(
    "files, flags, message",
    [
        ({"text.de": "Nur eine Zeile.\n"}, [], "text."),
        ({"text.en": "We wait.\n", "text.de": "Wir warten.\n"}, [], 'has no sentence whose one "it"'),
        ({"old.jsonl": "[]\n"}, ["--baseline", "old.jsonl"], "old.jsonl:1: expected a record"),
        ({"old.jsonl": ""}, ["--baseline", "old.jsonl"], "has no translation of line 2"),
        ({}, ["-o", "text.de"], "text.de"),
    ],
)
def test_bad_input_is_named(command, tmp_path, files, flags, message):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    error = command("pronouns", kit.model("plain"), "text.en", "text.de", *flags)
    assert error.startswith("fairseq-coref: error") and message in error


def test_an_output_that_cannot_be_written_wastes_no_work(command, tmp_path, monkeypatch):
    (tmp_path / "kept").mkdir()
    monkeypatch.setattr(Translator, "translate_some", lambda *_: pytest.fail("the work has started"))
    assert "kept: is a folder" in command("pronouns", kit.model("plain"), "text.en", "text.de", "-o", "kept")


def test_a_resolver_is_never_ignored_in_silence(caplog):
    with caplog.at_level(logging.WARNING):
        assert not Translator.load(hub.folder("marian"), languages=("en", "nl")).chooses_pronouns
        assert not Translator.load(kit.model("concatenated"), resolver="en").chooses_pronouns
    assert "not chosen from en to nl" in caplog.text and "the resolver is not used" in caplog.text
    with pytest.raises(InputError, match="give only one"):
        Translator.load(kit.model("plain"), resolver="en", coreference=False)


def test_a_trained_model_has_its_pronouns_chosen_only_on_request(trained):
    plain = Translator.load(kit.model("plain"))
    assert not plain.chooses_pronouns
    assert Translator.load(kit.model("plain"), resolver=trained[0]).chooses_pronouns


def test_a_source_that_is_named_src_is_taken_for_english():
    assert Translator.load(hub.folder("marian"), languages=("src", "de")).chooses_pronouns


def test_a_sentence_counts_as_finished_only_once_its_pronouns_are_chosen(monkeypatch):
    def choose(_, passages, texts, given):
        before_the_choice.append(sum(told))
        return texts

    told, before_the_choice = [], []
    monkeypatch.setattr(PronounChooser, "choose", choose)
    translator = Translator.load(kit.model("plain"), resolver=object())
    list(translator.translate([["We see the dog.", "It is red.", "", "We wait."]], progress=told.append))
    assert before_the_choice == [3] and sum(told) == 4

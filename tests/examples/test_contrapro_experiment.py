"""The parts of examples/contrapro around its trainings, which take too long for a test."""

import importlib
import json
import random
import re
import subprocess
import sys

import pytest

from fairseq_coref.augment.corpus.cluster_files import read_passages
from fairseq_coref.augment.gender import NounLexicon
from fairseq_coref.contrastive.running_text import Case, figures
from fairseq_coref.languages.de import AGREEMENT
from tests.augment.helpers import write_corpus
from tests.launch import ROOT

FOLDER = ROOT / "examples/contrapro"
PAIRS = [
    ("I see the dog.", "Ich sehe den Hund."),
    ("I have a dog.", "Ich habe einen Hund."),
    ("The dog is old.", "Der Hund ist alt."),
    ("I want a lamp.", "Ich will eine Lampe."),
    ("The lamp is new.", "Die Lampe ist neu."),
    ("We sold the house.", "Wir verkauften das Haus."),
    ("The house is red.", "Das Haus ist rot."),
    ("I know the man.", "Ich kenne den Mann."),
    ("Go away!", "Geh weg!"),
    ("Come here!", "Komm her!"),
]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def test_a_made_passage_has_the_pronoun_of_its_noun(script):
    made = script("made_passages")
    pairs = [made.Pair(*pair) for pair in PAIRS]
    passages = [
        each for _, each in made.passages_about_things(pairs, NounLexicon(PAIRS, AGREEMENT), 6, random.Random(1))
    ]
    pronouns = {"dog": {"er", "ihn"}, "lamp": {"sie"}, "house": {"es"}}
    nouns = [next(noun for noun in pronouns if noun in passage[0].english) for passage in passages]
    assert nouns == ["dog", "lamp", "house"] * 2
    for noun, passage in zip(nouns, passages, strict=True):
        assert "it" in passage[-1].english.lower()
        assert pronouns[noun] & set(passage[-1].german.lower().strip(".").split())


def test_es_follows_a_masculine_or_feminine_noun_only_where_it_is_empty(script):
    data = script("make_data")
    referring = [(f"It is {number}.", f"Es ist {number}.") for number in range(30)]
    empty = [(f"It is good to have {number}.", f"Es ist gut, {number} zu haben.") for number in range(30)]
    pairs = [data.Pair(*pair) for pair in (*PAIRS, *referring, *empty)]
    passages = data.tatoeba_passages(pairs, NounLexicon(PAIRS, AGREEMENT), 45, random.Random(1))
    genders = [data.gender_of(passage[-1]) for passage in passages]
    assert genders.count("neuter") == pytest.approx(0.8 * len(genders), abs=1)
    after_others = {tuple(each[-1]) for each in passages if re.search("Hund|Lampe|Mann", each[0].german)}
    assert after_others & set(empty) and not after_others & set(referring)


def test_running_text_keeps_each_counted_sentence_with_its_window(script):
    parallel = script("parallel")
    talk = [parallel.Pair(f"No. {number}.", f"Nr. {number}.") for number in range(14)]
    for number in (1, 4, 11):
        talk[number] = parallel.Pair("It is old.", "Sie ist alt.")
    assert list(parallel.around_pronouns([talk, talk[5:9]])) == [talk[:5], talk[8:12]]


def test_the_cluster_file_for_scratch_reads_back_as_the_noun_and_its_pronoun(script, tmp_path):
    data, made = script("make_scratch_data"), script("made_passages")
    pairs = [made.Pair(*pair) for pair in PAIRS]
    things = made.passages_about_things(pairs, NounLexicon(PAIRS, AGREEMENT), 6, random.Random(1))
    data.write(tmp_path / "made", (passage for _, passage in things))
    records = (data.cluster_record(passage, data.known_clusters(thing, passage)) for thing, passage in things)
    (tmp_path / "clusters.jsonl").write_text("\n".join(records))
    read = read_passages(tmp_path / "made.en", "docids", tmp_path / "clusters.jsonl", tmp_path / "made.docids")
    for (thing, _), passage in zip(things, read, strict=True):
        ((noun, pronoun),) = ([passage.text_of(each).lower() for each in cluster] for cluster in passage.clusters)
        assert (noun.split()[1:], pronoun) == ([thing.noun], "it")


def test_a_development_example_needs_a_noun_of_its_gender(script):
    data = script("make_data")
    talk = [PAIRS[3], ("It is old.", "Sie ist alt."), ("It is late.", "Es ist spät."), ("I took it.", "Ich nahm sie.")]
    (example,) = data.contrastive_examples([data.Pair(*pair) for pair in talk], NounLexicon(PAIRS, AGREEMENT))
    assert example.candidates == ["Sie ist alt.", "Er ist alt.", "Es ist alt."]
    assert (example.source_context, example.target_context) == (["I want a lamp."], ["Ich will eine Lampe."])


@pytest.mark.parametrize(
    "reference, own, target",
    [
        ("Sie ist alt.", "Es ist sehr alt.", "Sie ist sehr alt."),
        ("Alt ist er.", "Es ist alt.", "Er ist alt."),
        ("Es ist alt.", "Alt ist sie.", "Alt ist es."),
        ("Sie ist alt.", "Das ist alt.", None),
    ],
)
def test_a_target_differs_from_the_own_translation_only_in_its_pronoun(script, reference, own, target):
    data = script("make_data")
    assert data.corrected(data.Pair("It is old.", reference), own) == (target and ("It is old.", target))


def test_real_passages_have_the_mix_of_real_text(script):
    data = script("make_data")
    endings = [data.Pair(f"It is {n}.", f"{'Es' if n % 2 else 'Sie'} ist {n}.") for n in range(40)]
    passages = data.real_passages([[data.Pair(*PAIRS[3]), pair] for pair in endings], 20, random.Random(1))
    assert sorted(passage[-1].german.split()[0] for passage in passages) == ["Es"] * 16 + ["Sie"] * 4


def test_the_report_has_every_finished_row(script, tmp_path, monkeypatch, capsys):
    from fairseq_coref.cli import main

    tags = {"category": "it:er", "distance": 1}
    write_corpus(tmp_path / "contrapro", jsonl=[{"source": "a", "correct": "b", "incorrect": ["c"], "tags": tags}] * 2)
    for name, scores in {"corpus": "", "untouched": "2121", "control": "1221"}.items():
        (tmp_path / name).mkdir()
        write_corpus(tmp_path / name / "test", de=["Die Lampe ist neu und rot."])
        if scores:
            write_corpus(tmp_path / name, scores=scores)
            main(["contrapro", "-r", f"{tmp_path}/contrapro.jsonl", "-s", f"{tmp_path}/{name}.scores", "--json"])
            (tmp_path / name / "contrapro.json").write_text(capsys.readouterr().out)
            cases = [Case((0, 0), "It is.", gender) for gender in ("neuter", "feminine")]
            found = figures(cases, [True, name == "control"], [True, False] if name == "control" else None)
            write_corpus(tmp_path / name / "pronouns", json=[{"pronouns": found}])
    log = ["num. shared model params: 2,000,000 (num. trained: 500,000)"]
    log.append(json.dumps({"train_num_updates": "30", "train_train_wall": "120"}))
    write_corpus(tmp_path / "control/train", log=log, log_time=[{"wall": 240, "user": 110, "system": 10}])
    monkeypatch.setattr(sys, "argv", ["report.py", str(tmp_path)])
    script("report").main()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in capsys.readouterr().out.splitlines()]
    running, accuracy, cost = (row for row in rows if row[:1] == ["Control"])
    assert running[1:4] == ["100.0"] * 3 and running[4].startswith("+50.0 (")
    assert accuracy[2:] == ["2", "50.0", "50.0", "", "", "", "50.0"]
    assert cost[1:] == ["100.00", "100.00", "2.0M", "0.5M", "30", "2.0", "0.50"]
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_the_script_refuses_before_it_starts(tmp_path):
    result = subprocess.run([FOLDER / "run.sh", tmp_path, tmp_path / "out", "nonsense"], capture_output=True, text=True)
    assert (result.returncode, "the rows are" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])

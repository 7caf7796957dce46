import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from fairseq_coref.cli import main
from fairseq_coref.contrastive.antecedents import window_of, with_gold
from fairseq_coref.contrastive.sets import read_examples
from tests.augment.helpers import write_corpus
from tests.launch import ROOT

GENERAL = {"source": "It fell.", "correct": "Er fiel.", "incorrect": ["Es fiel."]}
OFFICIAL_REPORT = """\
total : 1 3 0.3333333333333333

statistics by error category
it:er : 1 1 1.0
it:sie : 0 2 0.0

statistics by intrasegmental
False : 0 2 0.0
True : 1 1 1.0

statistics by ante distance
0 : 1 1 1.0
1 : 0 1 0.0
>3 : 0 1 0.0

ante distance per pronoun pairs
ante distance 0 :
it:er 1
ante distance 1 :
it:sie 1
ante distance >3 :
it:sie 1

protocol
"""


def record(pronoun, distance, *wrong):
    return {
        "src segment": "It fell.",
        "ref segment": f"{pronoun} fiel.",
        "src pronoun": "It",
        "ref pronoun": pronoun,
        "ante distance": distance,
        "intrasegmental": distance == 0,
        "errors": [{"contrastive": f"{each} fiel."} for each in wrong],
    }


@pytest.fixture
def official(tmp_path):
    """Three examples, of 3, 4 and 3 candidates, with two English sentences of context and one German."""
    records = [record("Er", 0, "Es", "Sie"), record("Sie", 12, "Es", "Er", "Ihn"), record("Sie", 1, "Es", "Er")]
    write_corpus(
        tmp_path / "contrapro",
        json=[json.dumps(records, indent=1)],
        context_en=["", ""] * 3 + ["", "b"] * 4 + ["c", "d"] * 3,
        context_de=[""] * 3 + ["B"] * 4 + ["D"] * 3,
        scores="1231231215",
    )
    return tmp_path / "contrapro.json"


@pytest.fixture
def contrapro(capsys):
    def contrapro(reference, *arguments):
        status = main(["contrapro", "--reference", str(reference), "--json", *map(str, arguments)])
        captured = capsys.readouterr()
        return captured.err if status else json.loads(captured.out or "null")

    return contrapro


@pytest.fixture
def translator(monkeypatch):
    """Stands in for a model that reads everything, and notes what it is shown."""

    def score_last(passages, target_contexts, candidates):
        model.seen = [
            (list(each.sentences), list(known)) for each, known in zip(passages, target_contexts, strict=True)
        ]
        model.quoted = [[[each.text_of(one) for one in cluster] for cluster in each.clusters] for each in passages]
        return [[float(not text.startswith("Sie")) for text in texts] for texts in candidates]

    model = SimpleNamespace(
        languages=("en", "de"), context=3, target_context=3, needs_clusters=False, score_last=score_last
    )
    model.chooses_pronouns = False
    model.translate_last = lambda passages, target_contexts, report: ["Da fiel er."] * len(passages)
    module = SimpleNamespace(
        Translator=SimpleNamespace(load=lambda *args, **kwargs: vars(model).update(options=kwargs) or model)
    )
    monkeypatch.setitem(sys.modules, "fairseq_coref.api.translator", module)
    return model


def test_the_script_prints_the_official_report(official):
    command = [
        sys.executable,
        ROOT / "scripts/score_contrapro.py",
        "-r",
        official,
        "-s",
        official.with_suffix(".scores"),
    ]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert report.startswith(OFFICIAL_REPORT)
    assert "lost to ties : 1\n" in report


def test_a_constant_scorer_gets_nothing(official, contrapro):
    write_corpus(official.with_name("flat"), scores="1" * 10)
    assert contrapro(official, "--scores", official.with_name("flat.scores"))["correct"] == 0


def test_maximize_and_every(official, contrapro):
    prefix = write_corpus(official.with_name("s"), all="3213213999", some="321123")
    assert contrapro(official, "--scores", f"{prefix}.all", "--maximize")["correct"] == 1
    report = contrapro(official, "--scores", f"{prefix}.some", "--baseline", f"{prefix}.all", "--every", 2)
    assert (report["correct"], report["total"], report["comparison"]["wins"]) == (1, 2, 1)


@pytest.mark.parametrize(
    "scores, message",
    [
        ("1" * 9, "has 9 scores; expected one for each of the 10"),
        ("1" * 11, "has 11 scores"),
        ("11x", "s.txt:3: expected one number"),
    ],
)
def test_faulty_scores(official, contrapro, scores, message):
    assert message in contrapro(official, "--scores", f"{write_corpus(official.with_name('s'), txt=scores)}.txt")


@pytest.mark.parametrize(
    "flags, seen, target_context",
    [
        ([], (["c", "d", "It fell."], ["D"]), "reference for the nearest 1, model output before that"),
        (["--context", 1], (["d", "It fell."], ["D"]), "reference"),
        (["--own-context"], (["c", "d", "It fell."], []), "model output"),
        (["--context", 0], (["It fell."], []), "none"),
    ],
)
def test_the_protocol_says_what_the_model_saw(official, contrapro, translator, flags, seen, target_context):
    report = contrapro(official, "--checkpoint", "m.pt", *flags)
    assert (translator.seen[0], translator.seen[2], report["correct"]) == ((["It fell."], []), seen, 2)
    assert report["protocol"]["context_sentences"] == len(seen[0]) - 1
    assert report["protocol"]["target_context"] == target_context


@pytest.mark.parametrize("flags, reading, correct", [([], "--scores", 2), (["--generative"], "--translations", 1)])
def test_kept_output_gives_the_same_result(official, contrapro, translator, flags, reading, correct):
    kept = official.with_name("kept")
    assert contrapro(official, "--checkpoint", "m.pt", "-o", kept, *flags)["correct"] == correct
    report = contrapro(official, reading, kept, "--baseline", kept)
    assert (report["correct"], report["comparison"]["p_value"]) == (correct, 1)


def test_a_model_is_not_starved_in_silence(official, contrapro, translator):
    translator.needs_clusters = True
    assert "give --resolver" in contrapro(official, "--checkpoint", "m.pt")
    official.with_name("contrapro.context.en").unlink()
    assert "give --source-context" in contrapro(official, "--checkpoint", "m.pt")


@pytest.fixture
def stated(tmp_path):
    """The set's clusters find the first antecedent and miss the second. The third is too far, the fourth unknown."""

    def example(context, clusters, phrase=None, distance=1):
        antecedent = phrase and {"pronoun": "it", "phrase": phrase, "head": phrase.split()[-1], "distance": distance}
        return {**GENERAL, "source_context": [context], "clusters": clusters, "antecedent": antecedent}

    examples = [
        example("Kim's lamp is old.", [[[0, 0, 10], [1, 0, 2]]], "Kim 's lamp"),
        example("A dog saw the cup.", [[[0, 0, 5], [1, 0, 2]]], "the cup"),
        example("Yes.", [], "the bus", distance=2),
        example("No.", []),
    ]
    return f"{write_corpus(tmp_path / 'stated', jsonl=examples)}.jsonl"


def test_the_report_says_how_often_the_antecedent_was_found(stated, contrapro, translator, tmp_path):
    translator.needs_clusters = True
    report = contrapro(stated, "--checkpoint", "m.pt", "-o", tmp_path / "scores")
    totals = {name: row["total"] for name, row in report["by_antecedent"].items()}
    assert totals == {"found": 1, "missed": 1, "not in the window": 1, "unknown": 1}
    assert contrapro(stated, "--scores", tmp_path / "scores")["by_antecedent"] == report["by_antecedent"]


def test_gold_antecedents_replace_the_clusters(stated, official, contrapro, translator, tmp_path):
    assert "reads clusters" in contrapro(stated, "--checkpoint", "m.pt", "--antecedents", "gold")
    translator.needs_clusters = True
    baseline = f"{write_corpus(tmp_path / 'base', scores='12212112')}.scores"
    report = contrapro(stated, "--checkpoint", "m.pt", "--antecedents", "gold", "--baseline", baseline)
    assert translator.quoted == [[["Kim's lamp", "It"]], [["the cup", "It"]], []]
    assert (report["total"], report["comparison"]["baseline_correct"]) == (3, 1)
    assert "states no antecedent" in contrapro(official, "--checkpoint", "m.pt", "--antecedents", "gold")


def test_shuffled_antecedents_come_from_other_examples(stated, contrapro, translator):
    translator.needs_clusters = True
    report = contrapro(stated, "--checkpoint", "m.pt", "--antecedents", "shuffled")
    assert translator.quoted[:2] == [[["A dog", "It"]], [["Kim's lamp", "It"]]]
    assert [seen[0][0] for seen in translator.seen] == ["A dog is old.", "Kim's lamp saw the cup.", "Yes.", "No."]
    assert "shuffled" in report["protocol"]["clusters"]


def test_search_options_reach_the_model(official, contrapro, translator):
    flags = ["--lenpen", 0, "--precision", "bf16", "--no-coreference", "--languages", "en", "fr"]
    contrapro(official, "--checkpoint", "m.pt", *flags)
    search = {"beam": 4, "length_penalty": 0, "precision": "bf16"}
    assert translator.options == search | {"resolver": None, "coreference": False, "languages": ["en", "fr"]}
    assert "--lenpen needs --checkpoint" in contrapro(official, "--scores", "s", "--lenpen", 1)


def test_every_stated_antecedent_of_contrapro_is_read(shared_data):
    examples = read_examples(shared_data / "mt/contrapro/contrapro.rebuilt.json.gz")
    clusters = [with_gold(each, window_of(each)).clusters for each in examples if each.antecedent]
    assert len(clusters) == 4193
    assert sum(map(bool, clusters)) > 4150


@pytest.mark.parametrize(
    "lines, message", [("a" * 11, "expected a multiple of the 10"), ("aaabbbcccc", "wrong.en:4: the candidates")]
)
def test_the_context_of_another_set_is_refused(official, contrapro, lines, message):
    prefix = write_corpus(official.with_name("wrong"), en=lines)
    assert message in contrapro(official, "--convert", f"{prefix}.jsonl", "--source-context", f"{prefix}.en")


def test_conversion_loses_nothing(official, contrapro):
    contrapro(official, "--convert", official.with_suffix(".jsonl"))
    assert read_examples(official.with_suffix(".jsonl")) == read_examples(official)


@pytest.mark.parametrize(
    "lines, message",
    [
        ([], "set.json: has no examples"),
        (["[]"], "set.json: has no examples"),
        (["[", "{,"], "set.json:2: is not valid JSON"),
        (["[" * 100_000], "nested more than 100 deep"),
        (['[{"src segment": "a"}]'], 'in example 1, "ref pronoun" is missing'),
        (['{"1": {"src": []}}'], "not DiscEvalMT's"),
        ([GENERAL, "", {**GENERAL, "incorrect": "Es fiel."}], 'set.json:3: "incorrect" must be a list of strings'),
        ([{**GENERAL, "incorrect": []}], "at least one translation"),
        ([{**GENERAL, "source": "\ud800"}], "surrogate"),
        ([{**GENERAL, "target_context": ["a"]}], "more sentences than"),
        ([{**GENERAL, "clusters": [[[0, 0, 99]]]}], "[0, 0, 99] is not"),
        ([{**GENERAL, "clusters": [[[0, 0, 2, 1, 3]]]}], "[0, 0, 2, 1, 3] is not"),
        ([{**GENERAL, "antecedent": {"pronoun": "it", "phrase": "a"}}], 'set.json:1: "distance" is missing'),
    ],
)
def test_faulty_sets(tmp_path, contrapro, lines, message):
    assert message in contrapro(f"{write_corpus(tmp_path / 'set', json=lines)}.json", "--convert", tmp_path / "out")


@pytest.mark.parametrize(
    "name, correct, by_pronoun, ties",
    [("concat", 9043, [2559, 3812, 2672], 34), ("sentence-level", 5513, [988, 3685, 840], 9)],
)
def test_the_known_answers(shared_data, contrapro, name, correct, by_pronoun, ties):
    folder = shared_data / "mt/contrapro"
    report = contrapro(folder / "contrapro.rebuilt.json.gz", "--scores", folder / f"scores/{name}.scores")
    assert (report["correct"], report["total"], report["lost_to_ties"]) == (correct, 12000, ties)
    assert [report["by_category"][f"it:{each}"]["correct"] for each in ("er", "es", "sie")] == by_pronoun


@pytest.mark.parametrize("name", ["anaphora", "lexical-choice"])
def test_discevalmt_converts_in_the_order_of_its_text_files(shared_data, contrapro, tmp_path, name):
    folder = shared_data / "mt/discevalmt-en-fr"
    contrapro(folder / f"{name}.json", "--convert", tmp_path / "set.jsonl")
    examples = read_examples(tmp_path / "set.jsonl")
    for part, texts in {
        "current.fr": [text for each in examples for text in each.candidates],
        "prev.fr": [each.target_context[0] for each in examples for _ in each.candidates],
        "prev.en": [each.source_context[0] for each in examples for _ in each.candidates],
    }.items():
        assert texts == (folder / f"{name.replace('-', '_')}.{part}").read_text(encoding="utf-8").splitlines()


def test_a_real_cadec_scores_in_input_order_and_its_draft_ignores_the_candidates(tmp_path, contrapro):
    from tests import translation_kit as kit

    texts = ["Wir sehen den Hund und er ist rot.", "Es.", "Sie ist sehr alt."]
    example = {"source_context": ["We see the dog."], "source": "It is red.", "target_context": ["Wir sehen den Hund."]}
    orders = [texts, texts[::-1], texts[1:]]
    write_corpus(tmp_path / "set", jsonl=[{**example, "correct": first, "incorrect": rest} for first, *rest in orders])
    report = contrapro(tmp_path / "set.jsonl", "--checkpoint", kit.model("cadec"), "-o", tmp_path / "scores")
    scores = list(map(float, (tmp_path / "scores").read_text().split()))
    assert scores[3:] == pytest.approx(scores[2::-1] + scores[1:3], abs=1e-4)
    assert len(set(scores[:3])) == 3
    assert min(scores) > 0
    assert (report["protocol"]["context_sentences"], report["protocol"]["target_context"]) == (1, "reference")


def test_an_overlong_candidate_is_named_by_file_and_example(tmp_path, contrapro):
    from tests import translation_kit as kit

    write_corpus(tmp_path / "set", jsonl=[GENERAL, GENERAL, {**GENERAL, "incorrect": ["Er " * 2000]}])
    error = contrapro(tmp_path / "set.jsonl", "--checkpoint", kit.model("plain"), "--every", 2)
    assert "set.jsonl: in example 3, a sentence or a candidate has" in error

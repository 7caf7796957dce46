"""The ready model `multilingual` itself, on its real encoder."""

import subprocess

import pytest

from fairseq_coref import Resolver
from fairseq_coref.pretrained.names import READY_MODELS
from tests.launch import ROOT

TEACHER = "La profesora entró. Saludó y se sentó."
COUPLES = """\
Maria a rencontré Thomas à la gare. Elle lui a donné un livre.|Maria Elle|Thomas lui
Anne a vu Paul au marché. Elle lui a offert un café.|Anne Elle|Paul lui
Paul a appelé Sophie hier. Il lui a parlé longtemps.|Paul Il|Sophie lui
Marc a reçu Claire. Elle lui a remis le dossier.|Marc lui|Claire Elle
Julie attend Pierre depuis midi. Il est en retard et elle a faim.|Julie elle|Pierre Il
Luc a écrit à Hélène. Elle était ravie, mais il était triste.|Luc il|Hélène Elle
Camille a invité Antoine. Il lui a apporté des fleurs.|Camille lui|Antoine Il
Jean aime Louise. Il la regarde souvent.|Jean Il|Louise la
Anna traf Peter im Park. Er gab ihr einen Apfel.|Anna ihr|Peter Er
Klaus rief Julia an. Sie dankte ihm.|Klaus ihm|Julia Sie
Lena wartet auf Tom. Er ist spät, und sie hat Hunger.|Lena sie|Tom Er
Ana vio a Pedro en el parque. Él estaba cansado y ella también.|Ana ella|Pedro Él
Luis llamó a Carmen. Ella estaba feliz, pero él no.|Luis él|Carmen Ella
Анна встретила Ивана. Она дала ему книгу.|Анна Она|Ивана ему
Пётр позвонил Марии. Он сказал ей правду.|Пётр Он|Марии ей
Maria ontmoette Thomas op het station. Zij gaf hem een boek.|Maria Zij|Thomas hem
Piet belde Anna. Hij vertelde haar alles.|Piet Hij|Anna haar
Maria ha incontrato Luca. Lei era felice, ma lui era triste.|Maria Lei|Luca lui
Paolo ha chiamato Giulia. Lui era stanco e lei era arrabbiata.|Paolo Lui|Giulia lei
Maria encontrou João. Ela estava feliz, mas ele estava triste.|Maria Ela|João ele
Anna träffade Erik. Hon gav honom en bok.|Anna Hon|Erik honom
Anna spotkała Piotra. Ona dała mu książkę.|Anna Ona|Piotra mu
Tom called Sue. She thanked him.|Tom him|Sue She
Ann waited for Bob. He brought her flowers.|Ann her|Bob He"""  # model-written; each has a text and its two entities


@pytest.fixture(scope="module")
def resolver():
    return Resolver.load("multilingual")


def test_it_fits_in_25_megabytes():
    assert 20e6 < sum(file.stat().st_size for file in (READY_MODELS / "multilingual").iterdir()) <= 25e6


@pytest.mark.parametrize(
    ("text", "woman", "man"),
    [
        ("Maria met Thomas at the station. She gave him a book.", "She", "him"),
        ("Maria traf Thomas am Bahnhof. Sie gab ihm ein Buch.", "Sie", "ihm"),
        ("Maria a rencontré Thomas à la gare. Elle lui a donné un livre.", "Elle", "lui"),
        ("Maria ontmoette Thomas op het station. Zij gaf hem een boek.", "Zij", "hem"),
    ],
)
def test_it_needs_no_language(resolver, text, woman, man):
    assert resolver(text).clusters == [["Maria", woman], ["Thomas", man]]


def test_a_man_and_a_woman_are_mostly_kept_apart(resolver):
    rows = [line.split("|") for line in COUPLES.splitlines()]
    found = (sorted(" ".join(filter(None, each)) for each in resolver(text).clusters) for text, *_ in rows)
    wrong = [text for (text, *entities), own in zip(rows, found, strict=True) if own != sorted(entities)]
    assert len(wrong) <= 3, wrong


def test_a_text_that_is_dense_with_pronouns_loses_none(resolver):
    result = resolver("Anna sah Tom. Sie winkte ihm. Er sah sie. Er mochte sie. Sie mochte ihn. Er gab ihr seine Hand.")
    assert list(map(" ".join, result.clusters)) == ["Anna Sie sie sie Sie ihr", "Tom ihm Er Er ihn Er seine"]


def test_dropped_subjects_are_the_teacher(resolver):
    result = resolver(TEACHER)
    (entity,) = result.entities
    zeros = [(result.words[each.parent_word], each.relation, each.text) for each in entity.mentions if each.is_zero]
    assert entity.main.text == "La profesora"
    assert zeros == [("Saludó", "nsubj", ""), ("sentó", "nsubj", "")]


@pytest.mark.parametrize(
    ("text", "cluster"),
    [
        ("Anna kam. Sie sang.", ["Anna", "Sie"]),
        ("Ana llegó. Cantó.", ["Ana", ""]),
        ("La professoressa è entrata. Ha salutato e si è seduta.", ["La professoressa", "", ""]),
        ("Marek przyjechał wczoraj. Zjadł kolację. Potem poszedł spać.", ["Marek", "", ""]),
    ],
)
def test_very_short_texts(resolver, text, cluster):
    assert resolver(text).clusters == [cluster]


def test_english_gets_no_zeros(resolver):
    texts = ["The teacher came in. Said hello and sat down.", "Got it, thanks. Will do. Hope to see you soon!"]
    texts += ["Tom came home. Said hello. Sat down.", "Sue rang. Wants the car. Is late.", "Bo came in and sat down."]
    assert not any(result.document.empty_words for result in resolver(texts))


def test_blind_input_becomes_a_response_with_empty_nodes(tmp_path):
    rows = [
        "# newdoc id = teacher\n# global.Entity = eid-etype-head-other\n# sent_id = 1\n# text = La profesora entró.",
        "1 La _ DET _ _ 2 det 2:det Entity=(e1--2\n2 profesora _ NOUN _ _ 3 nsubj 3:nsubj Entity=e1)",
        "3 entró _ VERB _ _ 0 root 0:root SpaceAfter=No\n4 . _ PUNCT _ _ 3 punct 3:punct _\n",
        "# sent_id = 2\n# text = Saludó y se sentó.\n0.1 _ _ PRON _ _ _ _ 1:nsubj Entity=(e1--1)",
        "1 Saludó _ VERB _ _ 0 root 0:root _\n2 y _ CCONJ _ _ 4 cc 4:cc _\n2.1 _ _ PRON _ _ _ _ 4:nsubj Entity=(e1--1)",
        "3 se _ PRON _ _ 4 expl 4:expl _\n4 sentó _ VERB _ _ 1 conj 1:conj SpaceAfter=No",
        "5 . _ PUNCT _ _ 1 punct 1:punct _\n\n",
    ]
    lines = [line if line.startswith("#") else line.replace(" ", "\t") for line in "\n".join(rows).split("\n")]
    (tmp_path / "key.conllu").write_text("\n".join(lines), encoding="utf-8")
    command = [ROOT / "examples/multilingual/blind.sh", tmp_path / "key.conllu", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "0.1" not in (tmp_path / "blind.conllu").read_text(encoding="utf-8")
    assert "\t1:nsubj\tEntity=(e1--1)" in (tmp_path / "response.conllu").read_text(encoding="utf-8")
    assert "100.00" in next(line for line in printed.splitlines() if line.startswith("CoNLL"))

"""The marked passages that the ready models train on."""

import runpy

import pytest

from fairseq_coref.documents.zeros import read_zeros
from tests.launch import ROOT

read_passages = runpy.run_path(ROOT / "examples/en/corpora.py")["read_passages"]


def read(tmp_path, text):
    (tmp_path / "passages.txt").write_text(text, encoding="utf-8")
    return list(read_passages(tmp_path / "passages.txt"))


def test_nested_mentions_and_pronouns_that_refer_to_nothing(tmp_path):
    text = "[[Ana's|1] cat|2] said [it|0]'s late\n[She|1] fed [it|2], as [it|0] rained on [it|?]."
    one, two = read(tmp_path, f"# one\n{text}\n\n# two\n[He|1] left.\n")
    spans = [[(each.first_word, each.last_word) for each in entity.mentions] for entity in one.entities]
    assert (one.name, two.name, two.words) == ("one", "two", ["He", "left", "."])
    assert one.sentences[0] == ["Ana", "'s", "cat", "said", "it", "'s", "late"]
    assert sorted(spans) == [[(0, 1), (7, 7)], [(0, 2), (9, 9)], [(4, 4)], [(12, 12)]]


def test_dropped_subjects_and_their_parents(tmp_path):
    (one,) = read(tmp_path, "# one\n[Ana|1] vino. [∅|1] Cantó y [∅|1] se ha ^ido.\n")
    assert [one.words[zero.parent] for zero in read_zeros(one).values()] == ["Cantó", "ido"]
    assert [[each.first_word for each in entity.mentions] for entity in one.entities] == [[0, 3, 6]]


@pytest.mark.parametrize("line", ["[Ana left.", "Ana|1] left.", "[Ana] left.", "[Ana|x] left."])
def test_a_faulty_bracket_is_refused(tmp_path, line):
    with pytest.raises(ValueError, match=r"passages\.txt: one "):
        read(tmp_path, f"# one\n{line}\n")


@pytest.mark.parametrize(("model", "language"), [("en", "en"), ("multilingual", "de")])
def test_every_passage_has_a_name_of_its_own_and_most_have_entities(model, language):
    paths = sorted((ROOT / "examples" / model / "passages").rglob("*.txt"))
    passages = [each for path in paths for each in read_passages(path, language)]
    assert len({each.name for each in passages}) == len(passages) > 200
    assert sum(bool(each.entities) for each in passages) > 0.9 * len(passages)
    longer = (path for path in paths if path.parent.name not in ("languages", "fragments"))  # those have some with none
    assert all(each.entities for path in longer for each in read_passages(path, language))

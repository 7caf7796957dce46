import logging
from dataclasses import replace

import pytest

from fairseq_coref.documents import Document, Entity, Mention, read_documents
from fairseq_coref.errors import InputError
from fairseq_coref.metrics import METRICS, Settings, Tally, alignment, count

span = Mention.span


def document(*entities, words=12):
    """A mention is a `Mention` or one word's index."""
    mentions = [[span(m, m) if isinstance(m, int) else m for m in entity] for entity in entities]
    return Document("text", ["word"] * words, [0], [Entity(entity) for entity in mentions])


def test_worked_example_of_pradhan_et_al():
    tally = count(document([0, 1, 2], [3, 4, 5, 6]), document([0, 1], [2, 3], [5, 6, 7, 8]))
    assert tally.fractions("muc") == (2, 5, 2, 5)
    assert tally.fractions("bcub") == pytest.approx((35 / 12, 7, 4, 8))
    assert tally.fractions("ceafm") == (4, 7, 4, 8)
    assert tally.fractions("ceafe") == pytest.approx((1.3, 2, 1.3, 3))
    assert tally["blanc"].f1 == pytest.approx(100 * (4 / 17 + 1 / 2) / 2)
    assert tally.conll == pytest.approx(100 * (0.4 + 5 / 11 + 0.52) / 3)


def test_zero_over_zero_is_zero():
    singletons = count(document([0], [1]), document([0], [1]))
    assert [singletons[metric].f1 for metric in ("muc", "bcub", "ceafe", "blanc", "lea")] == [0, 100, 100, 100, 100]
    for tally in (count(document(), document()), count(document([]), document([])), Tally()):
        assert {value for metric in METRICS for value in tally[metric]} == {0}


def test_counts_are_summed_before_dividing():
    tally = count(document([0, 1]), document()) + count(document([0, 1, 2, 3]), document([0, 1, 2, 3]))
    assert (tally["muc"].recall, tally.documents) == (75, 2)
    assert list(tally.to_dict()) == list(Tally().to_dict())
    assert {type(value) for value in tally.to_dict().values()} == {float}


@pytest.mark.parametrize(("rule", "recall"), [("conll", 100 / 3), ("corefud", 100 / 6)])
def test_blanc_of_a_key_without_non_links(rule, recall):
    tally = count(document([0, 1, 2, 3]), document([0, 1], [2, 3]), Settings(blanc=rule))
    assert tally["blanc"].recall == pytest.approx(recall)


def test_a_repeated_mention_counts_for_its_first_entity_in_silence(caplog):
    with caplog.at_level(logging.DEBUG):
        tally = count(document([0, 1, 1], [1, 2, 3]), document([0, 1], [2, 3]))
    assert tally.conll == 100
    assert not caplog.records


@pytest.mark.parametrize(
    ("answer", "matches"),
    [
        (span(2, 5, 3), {"exact", "partial", "head"}),
        (span(2, 5, 4), {"exact", "partial"}),
        (span(3, 4, 3), {"partial", "head"}),
        (span(3, 4, 4), {"partial"}),
        (span(3, 6, 3), {"head"}),
        (span(4, 5, 4), set()),
        (Mention(((2, 3), (5, 5)), 3), {"partial", "head"}),
        (Mention(((2, 2), (4, 5)), 2), set()),
    ],
)
def test_kinds_of_match(answer, matches):
    for match in ("exact", "partial", "head"):
        tally = count(document([span(2, 5, 3)]), document([answer]), Settings(match=match))
        assert tally["mentions"].f1 == 100 * (match in matches), match


@pytest.mark.parametrize("match", ["partial", "head"])
def test_the_closest_of_two_candidates_wins(match):
    tally = count(document([0, span(2, 5, 3)]), document([span(3, 3, 3)], [0, span(3, 5, 3)]), Settings(match=match))
    assert tally["muc"].f1 == 100


@pytest.mark.parametrize(("missing_heads", "f1"), [("first", 0), ("tree", 100)])
def test_a_response_without_heads_can_borrow_the_tree_of_the_key(missing_heads, f1):
    key = replace(document([span(0, 1, 1)], words=3), parents=[1, 2, -1])
    tally = count(key, document([span(0, 1)], words=3), Settings(match="head", missing_heads=missing_heads))
    assert tally["mentions"].f1 == f1


def with_zero(path, node, dependencies, entity="e1"):
    """Two sentences, the second with a zero that ends an entity; `Ana` and `casa` begin e1 and e2."""
    rows = [("1", "Llegó", "_", "_"), ("2", "ya", "_", "_"), (node, "_", dependencies, f"Entity=({entity}-x-1)")]
    sentences = [[("1", "Ana", "_", "Entity=(e1-x-1)"), ("2", "casa", "_", "Entity=(e2-x-1)")], sorted(rows)]
    lines = ["# newdoc id = d", "# global.Entity = eid-etype-head"]
    for sentence in sentences:
        lines += ["\t".join([id_, form, *"____", "0", "_", deps, misc]) for id_, form, deps, misc in sentence] + [""]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    [read] = read_documents(path)
    return read


@pytest.mark.parametrize(
    ("node", "dependencies", "found_by"),
    [
        ("0.1", "1:nsubj", {"dependent", "linear"}),
        ("2.1", "1:nsubj", {"dependent"}),
        ("1.1", "1:obj", {"dependent"}),
        ("0.1", "_", {"dependent", "linear"}),
        ("1.1", "2:nsubj", set()),
    ],
)
def test_zeros(tmp_path, node, dependencies, found_by):
    key, response = with_zero(tmp_path / "key", "0.1", "1:nsubj"), with_zero(tmp_path / "response", node, dependencies)
    for zeros in ("dependent", "linear", "drop"):
        tally = count(key, response, Settings(zeros=zeros))
        assert tally["muc"].f1 == tally["zero"].f1 == 100 * (zeros in found_by), zeros
        assert tally.fractions("mentions").in_key == (2 if zeros == "drop" else 3)


def test_a_zero_in_the_wrong_entity_costs_recall_and_precision(tmp_path):
    key, response = (with_zero(tmp_path / entity, "0.1", "1:nsubj", entity) for entity in ("e1", "e2"))
    assert count(key, response, Settings()).fractions("zero") == (0, 1, 0, 1)


def test_an_empty_node_of_one_side_shifts_no_other_mention():
    key = replace(document([0, 3], [span(4, 5)], words=6), empty_words=frozenset({1}))
    assert count(key, document([0, 2], [span(3, 4)], words=5)).conll == 100


def test_too_many_overlapping_mentions_are_refused(monkeypatch):
    monkeypatch.setattr(alignment, "MAX_CANDIDATE_PAIRS", 8)
    with pytest.raises(InputError, match="document text: more than 8 pairs"):
        count(document([span(0, 5), span(0, 6), span(0, 7)]), document([span(1, 5), span(1, 6), span(1, 7)]))


def test_an_unknown_setting_is_refused():
    with pytest.raises(InputError, match="match must be one of exact, partial, head, not 'fuzzy'"):
        Settings(match="fuzzy")

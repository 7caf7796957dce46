"""Responses whose empty nodes differ from the key's, and mentions with gaps."""

import json
import random
from collections import Counter
from dataclasses import replace
from itertools import permutations

import pytest

from fairseq_coref.cli import main
from fairseq_coref.documents import Document, Entity, Mention, read_documents
from fairseq_coref.metrics import Settings, count
from fairseq_coref.metrics.alignment import align

ALL = Settings(match="head", singletons="keep", zeros="dependent")


def write(path, *sentences):
    """A node is `word`, `word=entity` or, if empty, `id@deps=entity`."""
    lines = ["# newdoc id = d", "# global.Entity = eid-etype-head"]
    for sentence in sentences:
        number = 0
        for node in sentence.split():
            node, _, entity = node.partition("=")
            name, is_empty, deps = node.partition("@")
            number += not is_empty
            row = [name, "_"] if is_empty else [str(number), name]
            lines.append("\t".join([*row, *"______", deps or "_", f"Entity=({entity}-x-1)" if entity else "_"]))
        lines.append("")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@pytest.fixture
def read(tmp_path):
    return lambda *sentences: next(iter(read_documents(write(tmp_path / "file.conllu", *sentences))))


@pytest.mark.parametrize(
    ("answer", "by_parent", "with_relation", "in_response"),
    [
        ("0.1@1:nsubj=e1 vino y 2.1@3:obj=e1 vio", 2, 2, 2),
        ("vino y vio 3.1@3:obj=e1 3.2@1:nsubj=e2", 2, 2, 2),
        ("0.1@1:obj=e1 vino y vio", 1, 0, 1),
        ("0.1@2:nsubj=e1 vino y vio", 0, 0, 1),
        ("0.1@1:nsubj=e1 0.2@1:nsubj=e1 vino y vio", 1, 1, 2),
        ("0.1@1:nsubj|3:nsubj=e1 vino y 2.1@3:obj vio", 1, 1, 1),
        ("0.1@0.2:dep=e1 0.2@0.1:dep=e1 vino y vio", 0, 0, 2),
        ("vino y vio", 0, 0, 0),
    ],
)
def test_finding_zeros(read, answer, by_parent, with_relation, in_response):
    tally = count(read("Ana=e1", "0.1@1:nsubj=e1 vino y 2.1@3:obj=e1 vio"), read("Ana=e1", answer), ALL)
    assert tally.fractions("zero_parent") == (by_parent, 2, by_parent, in_response)
    assert tally.fractions("zero_relation") == (with_relation, 2, with_relation, in_response)


def test_an_empty_parent_is_known_by_its_own_parent(read):
    key = read("Ana 1.1@1:conj 1.2@1.1:nsubj=e1 no")
    assert count(key, read("Ana no 2.1@2.2:nsubj=e1 2.2@1:conj"), ALL)["zero_relation"].f1 == 100
    assert count(key, read("Ana 1.1@1:nsubj=e1 no"), ALL)["zero_parent"].f1 == 0


def test_zeros_pair_though_sentences_and_words_are_cut_differently(read):
    key = read("Ana=e1", "Hoy", "Díselo y 2.1@3:nsubj=e1 ven")
    joined = read("Ana=e1 Hoy Díselo y ven 5.1@5:nsubj=e1")
    recut = replace(read("Ana=e1", "Hoy", "Dí se lo y ven 5.1@5:nsubj=e1"), text="Ana Hoy Díselo y ven")
    for response in (joined, recut):
        tally = count(key, response)
        assert tally.conll == tally["zero_relation"].f1 == 100


def random_sentence(chance):
    nodes = []
    for word in range(4):
        nodes += ["w"] * bool(word)
        for number in range(1, chance.choice([0, 0, 1, 2]) + 1):
            parents = sorted(chance.sample(range(4), chance.choice([1, 1, 2])))
            deps = "|".join(f"{parent}:{chance.choice(['nsubj', 'obj'])}" for parent in parents)
            nodes.append(f"{word}.{number}@{deps}=e{chance.randrange(3)}")
    return " ".join(nodes)


def zeros_of(document):
    """By word: the sentence, id and dependencies, as the official scripts see them."""
    starts = document.sentence_starts
    return {w: (sum(s <= w for s in starts), node.id, node.dependencies) for w, node in document.empty_nodes.items()}


def similarity(ours, theirs):
    def f1(a, b):
        return 2 * len(a & b) / (len(a) + len(b))

    parents = [{parent for parent, _ in zero[2]} for zero in (ours, theirs)]
    return (ours[0] == theirs[0]) * (10 * f1(set(ours[2]), set(theirs[2])) + f1(*parents))


@pytest.mark.parametrize("seed", range(40))
def test_random_zeros_pair_and_count_by_the_official_rules(read, seed):
    chance = random.Random(seed)
    key, response = (read(random_sentence(chance), random_sentence(chance)) for _ in range(2))
    ours, theirs = zeros_of(key), zeros_of(response)
    partners = align(key, response, ALL).partners
    pairs = [(ours[k.source.first_word], theirs[r.source.first_word]) for k, r in partners.items()]
    best = 0
    for sentence in (1, 2):
        few, many = sorted(([z for z in side.values() if z[0] == sentence] for side in (ours, theirs)), key=len)
        best += max(sum(map(similarity, few, chosen)) for chosen in permutations(many, len(few)))
    assert sum(similarity(*pair) for pair in pairs) == pytest.approx(best)
    assert all(similarity(k, r) or k[:2] == r[:2] for k, r in pairs)
    left = [{z[:2] for z in side.values()} - {pair[i][:2] for pair in pairs} for i, side in enumerate((ours, theirs))]
    assert not left[0] & left[1]  # what is left over pairs by id
    for metric, columns in (("zero_parent", 1), ("zero_relation", 2)):
        a, b = (Counter((z[0], z[2][0][:columns]) for z in side.values()) for side in (ours, theirs))
        assert count(key, response, ALL).fractions(metric) == ((a & b).total(), len(ours), (a & b).total(), len(theirs))


def test_discontinuous_mentions_match_by_their_real_words():
    def document(empty, *mentions):
        entity = Entity([Mention(ranges, ranges[0][0]) for ranges in mentions])
        return Document("d", ["w"] * (8 + len(empty)), [0], [entity], empty_words=frozenset(empty))

    key = document([], ((0, 1), (3, 3)), ((4, 4), (6, 7)))
    response = document([1], ((0, 2), (4, 4)), ((5, 5), (7, 7)), ((0, 0), (2, 2)), ((5, 8),))
    assert count(key, response, ALL).fractions("discontinuous") == (1, 2, 1, 2)


def test_the_command_reports_zeros_where_the_key_has_them(tmp_path, capsys):
    def score(*arguments):
        assert main(["score", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    key = write(tmp_path / "key.conllu", "Ana=e1 ella=e1", "0.1@1:nsubj=e1 vino y 2.1@3:nsubj=e1 vio")
    response = write(tmp_path / "response.conllu", "Ana=e1 ella=e1", "vino 1.1@1:obj=e1 y vio")
    plain = write(tmp_path / "plain.conllu", "Ana=e1 ella=e1", "vino y vio")
    lines = {" ".join(line.split()) for line in score(key, response, "--errors").splitlines()}
    assert {"Zeros 50.00 100.00 66.67", "Zeros with relation 0.00 0.00 0.00", "Missed zeros 1"} <= lines
    assert not {"zero_parent", "discontinuous"} & json.loads(score(plain, response, "--json")).keys()
    rows = [line.split() for line in score(key, response, plain, plain).splitlines()]
    assert [row[-2] for row in (rows[0], *rows[2:5])] == ["Zeros", "66.67", "-", "-"]

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.documents import Document
from fairseq_coref.documents.recutting import on_common_words
from tests.documents.samples import CONLLU, entities, read

TEXT = "abcdefghij"


def spelled(document):
    mentions = [mention for entity in document.entities for mention in entity.mentions]
    return ["".join(document.words[word] for word in mention.word_indices) for mention in mentions]


@st.composite
def tokenisations(draw):
    cuts = sorted(draw(st.sets(st.integers(1, len(TEXT) - 1))))
    words = [TEXT[start:end] for start, end in pairwise([0, *cuts, len(TEXT)])]
    spans = st.lists(st.integers(0, len(words) - 1), min_size=2, max_size=2).map(sorted)
    return Document("doc", words, [0], entities(*draw(st.lists(st.lists(spans, min_size=1)))), text=TEXT)


@given(tokenisations(), tokenisations())
def test_mentions_keep_their_characters(first, second):
    results = on_common_words(first, second)
    assert results[0].words == results[1].words
    assert list(map(spelled, results)) == [spelled(first), spelled(second)]


def test_heads_trees_and_empty_nodes_move_along(tmp_path):
    (document,) = read(tmp_path, CONLLU)
    words = "Lle gó y vealo Un per ro le ladró, enorme".split()
    recut, other = on_common_words(document, Document("doc", words, [0], text=" ".join(words)))
    assert recut.real_words == other.words == "Lle gó y vea lo Un per ro le ladró , enorme".split()
    assert spelled(recut) == spelled(document) and recut.empty_nodes == document.empty_nodes
    assert [recut.words[mention.head_word] for mention in recut.entities[1].mentions] == ["lo", "per"]
    assert [recut.words[parent] for parent in recut.parents[6:9]] == ["per", "ladró", "per"]
    assert (recut.sentence_starts, recut.speakers) == ([0, 6], ["Inés"] * 6 + ["-"] * 7)

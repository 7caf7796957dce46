from dataclasses import replace

import pytest

from fairseq_coref.api.view.naming import entity_names
from fairseq_coref.api.view.picture import Layer
from fairseq_coref.documents import Document, read_documents
from fairseq_coref.documents.document import EmptyNode
from tests.api.view.zeros import with_zeros
from tests.documents.samples import CONLLU, entities, read


@pytest.mark.parametrize(
    "marked, names",
    [
        ("[∅]1Vino. [∅]1Vio. [Ella]1 ganó.", ["Ella"]),
        ("[lo que [∅]2dijo Rask's, ayer]1", ["lo que dijo Rask's, ayer", "∅ · dijo"]),
        ("[a b c d e f g h]1 [a b c d e f g h i]2", ["a b c d e f g h", "a b c d e f g h …"]),
        ("Ya vino[∅]1", ["∅ · vino"]),
        ("[∅]1", ["∅"]),
    ],
)
def test_names(marked, names):
    assert entity_names(Layer.of(with_zeros(marked))) == names


def test_tags_tell_pronouns_and_a_name_shows_its_gap(tmp_path):
    (document,) = read(tmp_path, CONLLU)
    assert entity_names(Layer.of(replace(document, language="cs"))) == ["le", "Un perro … enorme"]


def test_zeros_alone_are_named_by_their_form_and_their_parent():
    words = ["Ano", "_", "jdu", "já", "jsem", "nemohl"]
    document = Document("doc", words, [0, 1, 3], entities([(1, 1), (3, 3)]), empty_words=frozenset({1, 3}))
    for parent, name in (("2", "∅já · nemohl"), ("0", "∅já · jsem"), ("9", "∅já · jsem"), ("1.1", "∅já · jsem")):
        nodes = {3: EmptyNode("0.1", ((parent, "nsubj"),))}
        assert entity_names(Layer.of(replace(document, empty_nodes=nodes))) == [name]


def test_no_czech_entity_is_a_bare_zero(shared_data):
    documents = read_documents(shared_data / "coref/cs-pdtc-faust/cs_pdtc-ud-train-ft.conllu")
    zeros = [name for document in documents for name in entity_names(Layer.of(document)) if "∅" in name]
    assert len(zeros) == 242 and all(" · " in name for name in zeros)

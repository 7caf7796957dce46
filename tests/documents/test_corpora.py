"""The published corpora, against the counts in their READMEs."""

import tarfile

import pytest

from fairseq_coref.documents import ReadOptions, read_documents, read_lines, write_documents
from fairseq_coref.documents.statistics import Statistics
from fairseq_coref.errors import FormatError
from tests.documents.samples import clusters, udapi_mentions

KEYS = ("documents", "words", "mentions", "entities", "singletons", "zero_mentions", "discontinuous_mentions")
COUNTS = {
    "corefud/en_gum-corefud-dev.conllu": (30, 28119, 7897, 3940, 2838, 0, 0),
    "corefud/en_litbank-corefud-dev.conllu": (10, 21265, 2856, 702, 503, 0, 0),
    "corefud/en_parcorfull-corefud-train.conllu": (15, 8765, 722, 170, 12, 0, 5),
    "corefud/es_ancora-corefud-dev.conllu": (131, 45888, 7161, 2043, 71, 780, 0),
    "corefud/ru_rucor-corefud-dev.conllu": (18, 21139, 2297, 438, 5, 0, 36),
    # Its README says 49 documents, but the file has 48 `# newdoc` lines and starts with one.
    "cs-pdtc-faust/cs_pdtc-ud-train-ft.conllu": (48, 26810, 3072, 1281, 146, 1251, 11),
    "format-samples/de-emilia-act2-scene1.conll": (1,),
    "format-samples/es-ancora-semeval2010-layout.txt": (3, 1930, 333, 101),
    "format-samples/fr-singe.conll": (1, 1988, 562, 388),
    "format-samples/ontogum-dev3.jsonlines": (3, 2680, 318, 81),
    "gerdracor/acts-test.conll.gz": (8, 37232, 8027, 1314, 378),
    "gum/en_gum-test.conllu.gz": (30, 28397, 7927, 4319, 3225),
    "litbank/dev.conll.gz": (10, 20438, 3053, 776, 563),
    "ontogum/dev.conll.gz": (30, 28119, 3818, 857, 2),
    "ontogum/dev.conll2012.gz": (30, 28119, 3818, 857, 2),
    "ontogum/dev.conllu.gz": (30, 28119, 3818, 857, 2),
    "parcorfull-news/de.conll": (19, 10602, 898, 245, 3),
    "pcc/train.conll": (142, 26865, 4470, 3134, 2405),
}


def counts(documents):
    statistics = Statistics()
    for document in documents:
        statistics.add(document)
    return tuple(statistics.counts[key] for key in KEYS)


@pytest.mark.parametrize("name", COUNTS)
def test_counts_and_writing_back(shared_data, tmp_path, name):
    path, output = shared_data / "coref" / name, tmp_path / "output"
    documents = list(read_documents(path))
    assert counts(documents)[: len(COUNTS[name])] == COUNTS[name]
    write_documents(documents, output, documents[0].source.format)
    assert list(read_lines(output)) == list(read_lines(path))


def test_gerdracor_has_faulty_brackets(shared_data, caplog):
    path = shared_data / "coref/gerdracor/acts-dev.conll.gz"
    with pytest.raises(FormatError, match=r":26084: .*--skip-faulty-brackets"):
        list(read_documents(path))
    assert counts(read_documents(path, ReadOptions(skip_faulty_brackets=True)))[:5] == (12, 88612, 20889, 2605, 694)
    assert "skipped 5 faulty brackets" in caplog.text


def test_potsdam_as_published(shared_data, tmp_path):
    with tarfile.open(shared_data / "coref/pcc/coreference-conll.tar.gz") as archive:
        for member in archive:
            (tmp_path / member.name.rpartition("/")[2]).write_bytes(archive.extractfile(member).read())
    published = {document.name: document for document in read_documents(tmp_path)}
    assert counts(published.values())[:5] == (176, 33182, 5528, 3894, 2988)
    for converted in read_documents(shared_data / "coref/pcc/dev.conll"):
        assert clusters(published[converted.name]) == clusters(converted)


def test_two_formats_of_one_text_agree(shared_data):
    folder = shared_data / "coref/format-samples"
    (conll,), (jsonl,) = read_documents(folder / "fr-singe.conll"), read_documents(folder / "fr-singe.jsonlines")
    assert (conll.name, conll.sentences, clusters(conll)) == (jsonl.name, jsonl.sentences, clusters(jsonl))


@pytest.mark.parametrize("name", ["corefud/ru_rucor-corefud-dev.conllu", "cs-pdtc-faust/cs_pdtc-ud-train-ft.conllu"])
def test_udapi_finds_the_same_mentions_in_our_brackets(shared_data, tmp_path, name):
    path, output = shared_data / "coref" / name, tmp_path / "output.conllu"
    write_documents((each.with_entities(list(each.entities)) for each in read_documents(path)), output)
    assert udapi_mentions(output) == udapi_mentions(path)

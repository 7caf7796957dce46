import pytest

from fairseq_coref import FormatError
from fairseq_coref.contrastive.sets import read_examples

LOPES = {
    "OpenSubs.current.src": "It fell.\nIt fell.\n",
    "OpenSubs.current.trg": "Elle tomba.\nIl tomba.\n",
    "OpenSubs.c3.context.src": "\nLook.\nA lamp.\n" * 2,
    "OpenSubs.c3.context.trg": "\nVoilà.\nUne lampe.\n" * 2,
}
GENEVAL = {
    "geneval-2to1-test.en_de.en": "She came. <sep> A doctor.\n",
    "geneval-original-test.en_de.de": "Eine Ärztin.\n",
    "geneval-flipped-test.en_de.de": "Ein Arzt.\n",
}


def read(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return read_examples(folder / next(iter(files)))


def test_english_to_french(tmp_path):
    (example,) = read(tmp_path, LOPES)
    assert example.candidates == ["Elle tomba.", "Il tomba."] and example.tags == {"pronoun": "elle"}
    assert (example.source_context, example.target_context) == (["Look.", "A lamp."], ["Voilà.", "Une lampe."])


def test_the_gender_of_people(tmp_path):
    (example,) = read(tmp_path, GENEVAL)
    assert (example.source_context, example.source) == (["She came."], "A doctor.")
    assert example.candidates == ["Eine Ärztin.", "Ein Arzt."]


@pytest.mark.parametrize(
    "files, message",
    [
        (LOPES | {"OpenSubs.current.trg": "Elle tomba.\n"}, "current.trg: has 1 lines, but the set needs 2"),
        (LOPES | {"OpenSubs.current.src": "It fell.\n"}, "current.src:1: an example needs two lines"),
        (GENEVAL | {"geneval-2to1-test.en_de.en": "A doctor.\n"}, "en_de.en:1: expected the context"),
    ],
)
def test_faults_are_named(tmp_path, files, message):
    with pytest.raises(FormatError, match=message):
        read(tmp_path, files)


def test_the_published_sets(shared_data):
    examples = read_examples(shared_data / "mt/contrapro-en-fr/OpenSubs.current.src.gz")
    assert len(examples) == 14000 and sum(each.tags == {"pronoun": "elles"} for each in examples) == 3500
    people = shared_data / "mt/mt-geneval/geneval-context-wikiprofessions-2to1-test.en_de.en.gz"
    assert len(read_examples(people)) == 1100

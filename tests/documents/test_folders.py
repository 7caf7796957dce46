import pytest

from fairseq_coref.documents import ReadOptions, find_split, read_documents
from fairseq_coref.errors import InputError
from tests.documents.samples import CONLL


def fill(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_corpus = "conll" in name or name.endswith((".txt", "_skel"))
        (folder / name).write_text(CONLL.replace("bc/talk/00/talk_0001", name) if is_corpus else "a\nb\n", "utf-8")


@pytest.mark.parametrize(
    "files, split, expected",
    [
        ("train.conll train.conllu", "train.conllu", "train.conllu"),
        ("train.conll.gz train.ids train-small.conll", "train", "train.conll.gz"),
        ("train.conll.gz train.conll2012.gz", "train.conll", "train.conll.gz"),
        ("dev.conll dev.ids", "valid", "dev.conll"),
        ("dev.conll valid.conll", "valid", "valid.conll"),
        ("en_gum-train.conllu.gz en_gum-dev.conllu.gz", "valid", "en_gum-dev.conllu.gz"),
        ("acts-dev.conll scenes-dev.conll", "acts-dev", "acts-dev.conll"),
        ("de.train.txt de.devel.txt", "valid", "de.devel.txt"),
        ("train/bc/a.v4_gold_conll development/bc/b.v4_gold_conll", "valid", "development"),
    ],
)
def test_find_split(tmp_path, files, split, expected):
    fill(tmp_path, files)
    assert find_split(tmp_path, split) == tmp_path / expected


@pytest.mark.parametrize(
    "files, message",
    [
        ("train.conll train.conllu train.ids", "fits several files; name one of train.conll, train.conllu$"),
        ("a-train.conll b-train.conll", "name one of a-train.conll, b-train.conll$"),
        ("dev.conll pretrained.conll train.ids", "for the split 'train'; it has dev.conll, pretrained.conll$"),
        ("", "it has no corpus files"),
    ],
)
def test_a_missing_or_ambiguous_split_lists_the_files(tmp_path, files, message):
    fill(tmp_path, files)
    with pytest.raises(InputError, match=message):
        find_split(tmp_path, "train")


def test_a_folder_as_ontonotes_comes(tmp_path, caplog):
    caplog.set_level("INFO")
    fill(tmp_path, "nw/b.v4_auto_conll bc/a.v4_gold_conll bc/a.v4_auto_conll bc/a.v4_gold_skel README .hidden.conll")
    assert [each.name for each in read_documents(tmp_path)] == ["bc/a.v4_gold_conll_2", "nw/b.v4_auto_conll_2"]
    assert "reading 2 of 5 files, not README, bc/a.v4_auto_conll, bc/a.v4_gold_skel" in caplog.text


def test_the_same_document_in_two_files_is_reported(tmp_path, caplog):
    for name in ["a.conll", "b.conll"]:
        (tmp_path / name).write_text(CONLL, "utf-8")
    assert len(list(read_documents(tmp_path))) == 2
    assert "is in a.conll and b.conll" in caplog.text


def test_a_folder_of_raw_text(tmp_path):
    for name in "ba":
        (tmp_path / f"{name}.txt").write_text("Mia left.")
    assert [each.name for each in read_documents(tmp_path, ReadOptions(accept_raw_text=True))] == ["a", "b"]
    with pytest.raises(InputError, match="holds no corpus files"):
        list(read_documents(tmp_path))

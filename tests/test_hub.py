"""Hub names, against a cache that the tests fill. A stand-in takes the place of every download."""

import shutil

import huggingface_hub
import pytest

from fairseq_coref import InputError, Resolver, export
from fairseq_coref.pretrained.names import find_model
from tests.training import train


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder of the stand-in's models. `hub.downloads` lists the requests."""

    class Hub:
        folder, downloads = tmp_path / "hub", []

    real = huggingface_hub.snapshot_download

    def snapshot_download(name, *, revision, allow_patterns, local_files_only):
        if not local_files_only:
            Hub.downloads.append((name, revision))
            if not (Hub.folder / name).is_dir():
                raise OSError("404 Client Error\nand more")
            cached, commit = tmp_path / "cache" / f"models--{name.replace('/', '--')}", "0" * 40
            for folder in (cached / "refs", cached / "snapshots" / commit):
                folder.mkdir(parents=True, exist_ok=True)
            (cached / "refs" / (revision or "main")).write_text(commit)
            for file in (file for pattern in allow_patterns for file in (Hub.folder / name).glob(pattern)):
                shutil.copy(file, cached / "snapshots" / commit)
        return real(name, revision=revision, local_files_only=True, cache_dir=tmp_path / "cache")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    monkeypatch.chdir(tmp_path)
    return Hub


def test_a_name_is_downloaded_once(hub, trained):
    export(trained[0], hub.folder / "ana/resolver")
    for _ in range(2):
        assert Resolver.load("ana/resolver")("Ana saw Tom. She left.").clusters[0] == ["Ana", "She"]
    assert hub.downloads == [("ana/resolver", None)]
    Resolver.load("ana/resolver", revision="v2")
    assert hub.downloads[1:] == [("ana/resolver", "v2")]


@pytest.mark.parametrize("weights", [["pytorch_model.bin"], ["model.safetensors", "pytorch_model.bin"]])
def test_one_copy_of_the_weights_is_fetched_and_no_code(hub, weights):
    (hub.folder / "ana/old").mkdir(parents=True)
    for name in ["config.json", "modeling.py", *weights]:
        (hub.folder / "ana/old" / name).touch()
    assert sorted(file.name for file in find_model("ana/old").iterdir()) == ["config.json", weights[0]]


def test_weights_in_shards_are_fetched(hub):
    names = ["pytorch_model-00001-of-00002.bin", "pytorch_model-00002-of-00002.bin", "pytorch_model.bin.index.json"]
    (hub.folder / "ana/large").mkdir(parents=True)
    for name in names:
        (hub.folder / "ana/large" / name).touch()
    assert sorted(file.name for file in find_model("ana/large").iterdir()) == names


def test_a_ready_model_yields_only_to_a_model_of_its_name(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_coref.pretrained.names.READY_MODELS", hub.folder)
    for file in (hub.folder / "en" / "config.json", tmp_path / "en" / "train.conll"):
        file.parent.mkdir(parents=True)
        file.touch()
    assert find_model("en") == hub.folder / "en"
    (tmp_path / "en" / "config.json").touch()
    assert find_model("en").resolve() == tmp_path / "en"


def test_the_base_of_trained_parts_is_downloaded_once_and_mended(hub, stories, tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, hub.folder / "ana/base")
    train(stories, "ana/base", tmp_path / "run", "--lora-rank 2 --max-update 1", cwd=hub.folder)
    export(tmp_path / "run" / "checkpoint_last.pt", tmp_path / "parts", trained_only=True)
    shutil.rmtree(tmp_path / "cache")
    hub.downloads.clear()
    for _ in range(2):
        Resolver.load("parts")
    assert hub.downloads == [("ana/base", None)]
    next(tmp_path.glob("cache/*/snapshots/*/tokenizer.json")).unlink()
    Resolver.load("parts")
    assert hub.downloads[1:] == [("ana/base", "main")]
    for folder in (tmp_path / "cache", hub.folder):
        shutil.rmtree(folder)
    with pytest.raises(InputError, match="to work offline, name a folder that holds the encoder ana/base"):
        Resolver.load("parts")


@pytest.mark.parametrize("path", ["model", "runs/best.pt", "here/model", "./a/b", "a/b/c", "a b/c"])
def test_a_mistyped_path_is_not_sent_to_the_hub(hub, tmp_path, path):
    (tmp_path / "here").mkdir()
    with pytest.raises(FileNotFoundError):
        find_model(path)
    assert hub.downloads == []


def test_an_unknown_name_gets_one_line(hub):
    with pytest.raises(InputError, match=r"^ana/none: no such file or folder, .*\(404 Client Error\)$"):
        find_model("ana/none")

"""Tiny files and models under the names that the manual uses, and the flags that shrink its commands."""

import functools
import re
import shutil
from pathlib import Path

import transformers

from fairseq_coref.cli import main
from fairseq_coref.documents import write_documents
from fairseq_coref.pretrained.names import ready_names
from tests import mirror, pretrained_kit
from tests import translation_kit as kit
from tests.encoders import WORDS, save_encoder, story
from tests.fastcoref_kit import save_fastcoref
from tests.training import train

SCRATCH = kit.SCRATCH / "manual"
_WRITTEN_AFTER = r"(?:export \S+|split \S+|download \S+|prepare|--save-dir|save_dir=|-o|--convert)\s*"


def provide(code, folder):
    """Put every stand-in that `code` names into the folder, unless the code itself first writes that name."""
    for name in ready_names():  # a model in the working folder hides the package's own
        shutil.copytree(_ready_model(), folder / name)
    for pattern, make in _MAKERS.items():
        for name in dict.fromkeys(re.findall(rf"(?<![\w./-])(?:{pattern})(?![\w.-])", code)):
            top = re.escape(name.partition("/")[0])
            before = re.split(rf"(?<![\w./-]){top}(?![\w.-])", code, maxsplit=1)[0]
            is_written = re.search(rf"{_WRITTEN_AFTER}$", before)
            if not is_written:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                make(folder / name)


def shrink(command, arguments, mirror_address):
    line = " ".join([command, *arguments])
    rules = {
        "^fairseq-train": "--max-update 1 --num-workers 0",
        "^fairseq-train.* coref_translation": "--max-tokens 200",
        "^fairseq-train.* --arch transformer_coref": " ".join(map(str, kit.SIZES)),
        "^fairseq-train.* --arch coref_(e2e|c2f)": "--lstm-dim 8 --scorer-dim 16",
        "^fairseq-generate": "--max-len-a 0 --max-len-b 4 --num-workers 0",
        "^fairseq-hydra-train": "++optimization.max_update=1 ++dataset.num_workers=0",
        "^fairseq-hydra-train.*/coref ": "++model.scorer_dim=16",
        "^fairseq-hydra-train.*/translation ": "dataset.max_tokens=100 common.fp16=false",
        "^fairseq-hydra-train.* --config-name cadec": "model.cadec_layers=1",
        "^fairseq-coref prepare(?!.* --(subword|pretrained)).* --train ": "--vocab-size 200",
        "^fairseq-coref translate": "--beam 1",
        "^fairseq-coref similarity": "--lines 2",
        "^fairseq-coref download": f"--mirror {mirror_address}",
        "^fairseq-coref experiment": "--seeds 1 --flags=--max-update=1",
    }
    return [
        *arguments,
        *(flag for pattern, flags in rules.items() if re.search(pattern, line) for flag in flags.split()),
    ]


@functools.cache
def _encoder():
    """With room for real-size segments."""
    folder = save_encoder(SCRATCH / "encoder")
    config = transformers.AutoConfig.from_pretrained(folder, max_position_embeddings=4096, num_hidden_layers=1)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


@functools.cache
def _resolver():
    """Trained just enough to find some entities."""
    _corpus(SCRATCH / "corpus")
    flags = "--max-update 40 --disable-validation --save-interval 99 --lr 1e-2 --encoder-lr 3e-3 --dropout 0"
    train(SCRATCH / "corpus", _encoder(), SCRATCH, flags)
    return SCRATCH / "checkpoint_last.pt"


@functools.cache
def _ready_model():
    _exported(SCRATCH / "en")
    return SCRATCH / "en"


def _copy(source):
    def make(path):
        copy = functools.partial(shutil.copytree, dirs_exist_ok=True) if source().is_dir() else shutil.copy
        copy(source(), path)

    return make


def _documents(path, count=10):
    write_documents([story(seed) for seed in range(count)], path)


def _corpus(folder, suffix="conllu"):
    for split, count in {"train": 10, "dev": 2, "test": 2}.items():
        _documents(folder / f"{split}.{suffix}", count)


def _corpora(folder):
    """A corpus, and one for each of two languages."""
    for each in (folder, folder / "en", folder / "de"):
        _corpus(each)
    _corpus(folder / "en", "conll")


def _parallel_corpus(prefix):
    kit.data()
    split = {"dev": "valid"}.get(prefix.name, prefix.name)
    for suffix in ("en", "de", "docids"):
        lines = (kit.RAW / f"{split}.{suffix}").read_text(encoding="utf-8").splitlines(keepends=True)
        Path(f"{prefix}.{suffix}").write_text("".join(lines[:48]), encoding="utf-8")


def _contrapro(path):
    with mirror.serve(mirror.published()) as address:
        assert main(["download", "contrapro", str(path.parent / "fetched"), "--mirror", address]) == 0
    shutil.copytree(path.parent / "fetched", path.parent, dirs_exist_ok=True)


def _text(content):
    return lambda path: path.write_text(content, encoding="utf-8")


def _exported(path):
    assert main(["export", str(_resolver()), str(path)]) == 0


_MAKERS = {
    r"(?:[\w-]+/)?(?:(?:distil|xlm-|span|g)?(?:ro)?bert\w*-(?:base|large)|[\w-]*MiniLM)[\w-]*": _copy(_encoder),
    r"ontonotes_mbert": lambda path: _copy(_encoder)(path.parent / "google-bert/bert-base-multilingual-cased"),
    r"biu-nlp/f-coref": save_fastcoref,
    r"google-t5/t5-small": _copy(lambda: pretrained_kit.folder("t5")),
    r"(?:resolver|coref|model/checkpoint_best)\.pt|MODEL": _copy(_resolver),
    r"my-resolver": _exported,
    r"corpus|ontonotes|tueba|DATA": _corpora,
    r"[\w-]+\.(?:conllu?|conll2012)(?:\.gz)?": _documents,
    r"glove[\w.]*\.txt": _text("".join(f"{word} 1 {number}\n" for number, word in enumerate(WORDS))),
    r"(?!glove)[\w-]+\.txt|news\.(?:en|de)": _text("Ana saw Tom. She saw a fox.\nHe left.\nMia saw Kim.\nShe ran.\n"),
    r"(?:ted|news|tatoeba)/(?:train|dev|test)": _parallel_corpus,
    r"train\.en": lambda path: _parallel_corpus(path.with_suffix("")),
    r"dev\.jsonl": _copy(lambda: kit.data() and kit.RAW / "valid.contrastive.jsonl"),
    r"data-bin": _copy(kit.data),
    r"base\.pt": _copy(lambda: kit.model("plain")),
    r"cadec\.pt": _copy(lambda: kit.model("cadec")),
    r"contrapro\.json": _contrapro,
}

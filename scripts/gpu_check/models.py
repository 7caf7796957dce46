"""The models that are checked, each with generated data. Their training draws no random numbers on the device."""

import json
import subprocess
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_coref.augment import Passage, TextMention
from fairseq_coref.documents import read_documents

ROOT = Path(__file__).resolve().parents[2]


class Size(NamedTuple):
    dim: int
    layers: int
    updates: int
    rate: float
    documents: int  # in a batch; a translator has four times as many sentences
    tests: int  # documents to predict for


SIZES = {"small": Size(256, 2, 100, 1e-3, 16, 60), "tiny": Size(32, 1, 40, 1e-2, 4, 12)}


class Prediction(NamedTuple):
    answers: list[Any]  # what a user would see, in pieces that can agree or differ
    scores: list[float]


Predict = Callable[[], Prediction]


class Model(NamedTuple):
    name: str
    flags: list[Any]  # of fairseq-train
    load: Callable[[Path, str, str], Predict]  # from a checkpoint, a device and a precision


def resolver(folder: Path, size: Size) -> Model:
    corpus = folder / "stories"
    _generate("toy_stories/make_corpus.py", corpus)
    encoder = _random_encoder(folder / "encoder", corpus / "train.conll", size)
    documents = list(read_documents(corpus / "dev.conll"))[: size.tests]

    def load(checkpoint: Path, device: str, precision: str) -> Predict:
        from fairseq_coref import Resolver

        resolve = Resolver.load(checkpoint, device, precision)

        def predict() -> Prediction:
            results = list(resolve(documents))
            links = [
                (number, earlier, later)
                for number, result in enumerate(results)
                for cluster in result.word_clusters
                for earlier, later in pairwise(cluster)
            ]
            return Prediction(links, [each.antecedent_probability or 0.0 for r in results for each in r.pronouns])

        return predict

    flags = f"""--task coref --arch coref_bert --dropout 0 --encoder-dropout 0 --scorer-dim {size.dim}
        --max-span-words 4 --lr {size.rate} --encoder-lr {size.rate / 3} --batch-size {size.documents}"""
    return Model("resolver", [corpus, "--pretrained-encoder", encoder, *flags.split()], load)


def translators(folder: Path, size: Size, checkpoint_of: Callable[[str], Path]) -> list[Model]:
    """A transformer that reads clusters, and a CADec on top of the checkpoint that the CPU made of it."""
    from fairseq_coref.api.preparation import SubwordOptions, prepare

    text, data = folder / "text", folder / "prepared"
    _generate("toy_translation/generate.py", text, "--train", 30 * size.documents, "--valid", 20, "--test", size.tests)
    splits = {split: [text / split] for split in ("train", "valid")}
    prepare(data, "en", "de", splits, subwords=SubwordOptions(vocab_size=200))
    tests = list(map(json.loads, (text / "test.contrastive.jsonl").read_text(encoding="utf-8").splitlines()))
    passages = [
        Passage([*test["source_context"], test["source"]], [[TextMention(*m) for m in c] for c in test["clusters"]])
        for test in tests
    ]
    contexts = [test["target_context"] for test in tests]
    candidates = [[test["correct"], *test["incorrect"]] for test in tests]

    def load(checkpoint: Path, device: str, precision: str) -> Predict:
        from fairseq_coref import Translator

        translator = Translator.load(checkpoint, device=device, precision=precision, beam=2)

        def predict() -> Prediction:
            texts = translator.translate_last(passages, contexts, report=lambda *_: None)  # young models break off
            scores = translator.score_last(passages, contexts, candidates)
            return Prediction(list(enumerate(texts)), [score for row in scores for score in row])

        return predict

    shared = f"""--task coref_translation --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --dropout 0
        --optimizer adam --lr {size.rate} --clip-norm 1 --batch-size {4 * size.documents}"""
    transformer = "--arch transformer_coref_tiny --annotate --input-labels --label-dim 4 --share-all-embeddings"
    for side in ("encoder", "decoder"):
        transformer += f" --{side}-layers {size.layers} --{side}-embed-dim {size.dim}"
        transformer += f" --{side}-ffn-embed-dim {4 * size.dim}"
    cadec = (
        f"--arch cadec --cadec-layers {size.layers} --output-labels --draft-sampled-share 0 --draft-reference-noise 0"
    )
    base = ["--base-checkpoint", checkpoint_of("transformer")]
    return [
        Model("transformer", [data, *shared.split(), *transformer.split()], load),
        Model("CADec", [data, *shared.split(), *cadec.split(), *base], load),
    ]


def _generate(example: str, *arguments: object) -> None:
    subprocess.run([sys.executable, ROOT / "examples" / example, *map(str, arguments)], check=True)


def _random_encoder(folder: Path, corpus: Path, size: Size) -> Path:
    import torch
    import transformers

    words = sorted({word for document in read_documents(corpus) for word in document.words})
    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocabulary = {subword: number for number, subword in enumerate(subwords)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(subwords),
        hidden_size=size.dim,
        intermediate_size=4 * size.dim,
        num_hidden_layers=size.layers,
        num_attention_heads=4,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    transformers.BertModel(config).save_pretrained(folder)
    return folder

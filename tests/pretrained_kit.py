"""Tiny random Hugging Face translators with real tokenizers, and runs on them, made once for each test process."""

import functools
import io
import json

import sentencepiece
import torch
import transformers

from fairseq_coref.api.preparation import SubwordOptions, prepare
from fairseq_coref.api.translator import Translator
from fairseq_coref.translation.backends.base import Settings
from fairseq_coref.translation.backends.choice import load_on_torch
from fairseq_coref.translation.engine import Engine
from fairseq_coref.translation.folders import read_model
from tests import translation_kit as kit
from tests.launch import run

PREFIX = "translate it: "
BART_SIZES = {
    **{f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads")},
    **{"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "max_position_embeddings": 160},
    **{"scale_embedding": True, "init_std": 0.4, "encoder_layerdrop": 0.3, "decoder_layerdrop": 0.3},
}
T5_SIZES = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0}
TAGS = {"mbart": ("en_XX", "de_DE"), "mbart50": ("en_XX", "de_DE"), "nllb": ("eng_Latn", "deu_Latn")}
METHODS = {  # name: flags
    "untouched": ["--lr", 0, "--max-update", 1],
    "tuned": ["--max-tokens", 80],
    "annotated": ["--annotate", "--lora-rank", 2],
    "concatenated": ["--concatenate", "both", "--concatenate-size", 2, "--annotate", "--input-labels"],
}


@functools.cache
def _sentencepiece():
    kit.data()
    lines = [line for side in ("en", "de") for line in (kit.RAW / f"train.{side}").read_text("utf-8").splitlines()]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*lines, "[,]:"]),
        model_writer=model,
        vocab_size=120,
        character_coverage=1,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), [(processor.id_to_piece(n), processor.get_score(n)) for n in range(3, len(processor))]


def _tokenizer(family, folder):
    model, subwords = _sentencepiece()
    if family == "marian":
        symbols = ["</s>", "<unk>", ">>deu<<", ">>nld<<", *(subword for subword, _ in subwords), "<pad>"]
        (folder / "both.spm").write_bytes(model)
        (folder / "subwords.json").write_text(json.dumps({symbol: number for number, symbol in enumerate(symbols)}))
        return transformers.MarianTokenizer(*(str(folder / name) for name in ("both.spm", "both.spm", "subwords.json")))
    if family.endswith("t5"):
        return transformers.T5Tokenizer(vocab=[("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *subwords], extra_ids=0)
    vocabulary = [(symbol, 0.0) for symbol in ("<s>", "<pad>", "</s>", "<unk>")] + subwords
    if family == "nllb":
        letters = [subword for subword, _ in vocabulary if len(subword) == 1 or subword.startswith("<")]
        symbols = [*letters, "er", "▁d", *TAGS[family]]
        numbers, merges = {symbol: number for number, symbol in enumerate(symbols)}, [("e", "r"), ("▁", "d")]
        return transformers.NllbTokenizer(vocab=numbers, merges=merges, extra_special_tokens=list(TAGS[family]))
    return {"mbart": transformers.MBartTokenizer, "mbart50": transformers.MBart50Tokenizer}[family](vocab=vocabulary)


def _config(family, tokenizer):
    ids = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    if family.endswith("t5"):  # with spare rows, like the real ones; Flan-T5 has its own output layer
        tasks = {"translation_en_to_de": {"prefix": PREFIX}}
        own = {"tie_word_embeddings": False, "feed_forward_proj": "gated-gelu"} if family == "flan_t5" else {}
        return transformers.T5Config(
            vocab_size=len(tokenizer) + 6, task_specific_params=tasks, **T5_SIZES, **ids, **own
        )
    settings = {"vocab_size": len(tokenizer), **BART_SIZES, **ids}
    if family == "marian":
        return transformers.MarianConfig(decoder_start_token_id=tokenizer.pad_token_id, **settings)
    kind = transformers.M2M100Config if family == "nllb" else transformers.MBartConfig
    return kind(decoder_start_token_id=tokenizer.eos_token_id, **settings)


@functools.cache
def folder(family):
    """t5, flan_t5, marian, mbart, mbart50 or nllb."""
    path = kit.SCRATCH / "hub" / family
    path.mkdir(parents=True)
    tokenizer = _tokenizer(family, path)
    torch.manual_seed(1)
    model = transformers.AutoModelForSeq2SeqLM.from_config(_config(family, tokenizer))
    if family == "flan_t5":
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_()
    model.save_pretrained(path)
    tokenizer.save_pretrained(path)
    return path


@functools.cache
def data(family):
    path, splits = kit.SCRATCH / "hub" / f"{family}-data", {name: [kit.RAW / name] for name in ("valid", "test")}
    subwords, contrastive = SubwordOptions(pretrained=folder(family)), {"choices": kit.RAW / "valid.contrastive.jsonl"}
    prepare(path, "en", "de", {"train": [kit.RAW / "valid"], **splits}, contrastive=contrastive, subwords=subwords)
    return path


def train(family, save_dir, *flags, check=True, folder=None):
    usual = ["--arch", "pretrained_seq2seq", "--max-update", 6, "--disable-validation", "--max-tokens", 400]
    arguments = [folder or data(family), *kit.TASK, *kit.TRAINING, *usual, *flags, "--save-dir", save_dir]
    return run("fairseq-train", *arguments, check=check)


@functools.cache
def model(method, family="t5"):
    """One of `METHODS`, `cadec` on the untouched model, or `cadec_on_` and one of `METHODS`."""
    path = kit.SCRATCH / "hub" / f"{family}-{method}"
    base = model(method.removeprefix("cadec_on_"), family) if method.startswith("cadec_on_") else folder(family)
    cadec = ["--arch", "cadec", "--base-checkpoint", base, "--output-labels", "--bf16-autocast"]
    train(family, path, *METHODS.get(method, cadec))
    return path / "checkpoint_last.pt"


def on_torch(model, beam=4, length_penalty=0.6):
    """A translator as it runs where CTranslate2 cannot."""
    settings = Settings(beam, length_penalty, 4096)
    return Translator(
        Engine(*load_on_torch([read_model(model)], None, settings, torch.device("cpu"), "fp32")), None, None
    )


class Reference:
    """A folder or a hub model, used as the documentation of transformers shows."""

    def __init__(self, name, family, prefix=PREFIX):
        tags = dict(zip(("src_lang", "tgt_lang"), TAGS.get(family, ()), strict=False))
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, **tags)
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name).eval()
        self.prefix = prefix if family.endswith("t5") else ">>deu<< " * (family == "marian")
        self.family, self.tag = family, tags and self.tokenizer.convert_tokens_to_ids(tags["tgt_lang"])

    @torch.no_grad()
    def log_probs(self, source, target):
        """Of each subword and EOS. The language tag is given, so it does not count."""
        batch = self.tokenizer(self.prefix + source, text_target=target, return_tensors="pt")
        options = {}
        if self.family == "mbart50":  # it generates from EOS and the tag
            options["decoder_input_ids"] = batch["labels"].roll(1, dims=1)
        scores = self.model(**batch, **options).logits.log_softmax(-1).gather(-1, batch["labels"][..., None])
        return scores[0, batch["labels"][0] != (self.tag or -1), 0].tolist()

    def greedy(self, source, subwords):
        start = {"decoder_start_token_id" if self.family == "mbart" else "forced_bos_token_id": self.tag or None}
        banned = [self.tokenizer.pad_token_id, *(self.model.generation_config.suppress_tokens or ())]
        (ids,) = self.model.generate(
            **self.tokenizer(self.prefix + source, return_tensors="pt"),
            **{"num_beams": 1, "forced_eos_token_id": None, "suppress_tokens": banned, **start},
            max_new_tokens=subwords + bool(start.get("forced_bos_token_id")),
        )
        silent = set(self.tokenizer.all_special_ids) - {self.tokenizer.unk_token_id}
        known = [number for number in ids.tolist() if number < len(self.tokenizer) and number not in silent]
        return " ".join(self.tokenizer.decode(known).replace(self.tokenizer.unk_token, "\ufffd").split())

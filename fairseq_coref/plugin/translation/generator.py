"""What `fairseq-generate` and `fairseq-interactive` call."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from fairseq import utils
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer
from fairseq.sequence_generator import SequenceGenerator
from sacrebleu.metrics import BLEU
from torch import Tensor

from fairseq_coref.augment.subwords.masking import Masker
from fairseq_coref.augment.subwords.spelling import Speller
from fairseq_coref.errors import InputError
from fairseq_coref.translation.architectures import architecture_of
from fairseq_coref.translation.batches import Batch
from fairseq_coref.translation.decoding import Decoding
from fairseq_coref.translation.examples import SentenceExample
from fairseq_coref.translation.options import InputOptions
from fairseq_coref.translation.search import Hypothesis
from fairseq_coref.translation.vocabulary import Vocabulary

log = logging.getLogger(__name__)


class Watch:
    """Names each sentence that may lose something, by the number of its `S-` and `D-` lines."""

    def __init__(self, masker: Masker) -> None:
        self._masker, self._lines_read = masker, 0
        self._buffer: dict[tuple[int, ...], list[int]] = {}

    def check_source(self, number: int, text: str) -> None:
        if lacking := dict.fromkeys(text[char] for char in sorted(self._masker.lacking(text))):
            log.warning("sentence %d: %r may be lost; `fairseq-coref translate` keeps it", number, "".join(lacking))

    def read_lines(self, lines: Sequence[str], subwords: Sequence[Tensor]) -> None:
        """A buffer of `fairseq-interactive`, whose batches come without numbers."""
        self._buffer = {}
        for number, (line, ids) in enumerate(zip(lines, subwords, strict=True), start=self._lines_read):
            self.check_source(number, line)
            self._buffer.setdefault(tuple(ids.tolist()), []).append(number)
        self._lines_read += len(lines)

    def take_number(self, subwords: Tensor) -> int | None:
        """Of a line of the buffer. Equal lines get theirs in turn."""
        numbers = self._buffer.get(tuple(subwords.tolist()))
        return numbers.pop(0) if numbers else None

    def name_cut(self, number: int | None) -> None:
        name = "a sentence" if number is None else f"sentence {number}"
        log.warning("%s: its translation is cut off at the length cap", name)


class DocumentGenerator:
    """`stock` is fairseq's own generator, for lines that come without a document."""

    def __init__(
        self, decoding: Decoding, stock: SequenceGenerator, args: Any, watch: Watch, own_context: bool
    ) -> None:
        self._decoding, self._stock, self._watch, self._own_context = decoding, stock, watch, own_context
        self._options, vocabulary = decoding.collater.options, decoding.collater.vocabulary
        self._scores_reference = getattr(args, "score_reference", False)
        self._alignment = getattr(args, "print_alignment", None)
        self.pad, self.eos = vocabulary.pad, vocabulary.eos
        _refuse_unsupported(args, self._options)
        if self._alignment and not architecture_of(type(decoding.models[0])).has_alignments:
            raise InputError("--print-alignment is not available for a pretrained model")

    def generate(
        self, models: Sequence[Any], sample: Batch, prefix_tokens: Tensor | None = None, constraints: Any = None
    ) -> list[list[Hypothesis]]:
        SignedBleu.references = deque(sample.get("references", ()))
        if "sources" in sample and not self._scores_reference:
            for number, text in zip(sample["id"].tolist(), sample["sources"], strict=True):
                self._watch.check_source(number, text)
        if "examples" not in sample or self._alignment:
            found = self._stock.generate(models, sample, prefix_tokens=prefix_tokens, constraints=constraints)
            self._name_stock_cuts(sample, found)
            return found
        examples: list[SentenceExample] = sample["examples"]
        if self._scores_reference:
            results = self._decoding.score([replace(example, targets=example.targets[:1]) for example in examples])
            return [results[example.id] for example in examples]
        blind = [example.blind(self._own_context and not sample["is_contrastive"]) for example in examples]
        if prefix_tokens is not None:
            prefixes = (utils.strip_pad(row, self.pad).numpy() for row in prefix_tokens.cpu())
            blind = [replace(example, prefix=prefix) for example, prefix in zip(blind, prefixes, strict=True)]
        results = self._decoding.translate(blind)
        for example in examples:
            if results[example.id][0]["is_cut"]:
                self._watch.name_cut(example.id)
        return [results[example.id] for example in examples]

    def _name_stock_cuts(self, sample: Batch, results: list[list[Hypothesis]]) -> None:
        """fairseq's generator has one cap for a batch, and does not tell where it has forced an end."""
        stock, sources = self._stock, sample["net_input"]["src_tokens"]
        if self._scores_reference or stock.match_source_len:
            return
        cap = min(int(stock.max_len_a * sources.size(1) + stock.max_len_b), stock.max_len - 1)
        for row, hypotheses in enumerate(results):
            if hypotheses and len(hypotheses[0]["tokens"]) > cap:
                source = utils.strip_pad(sources[row], self.pad)
                self._watch.name_cut(int(sample["id"][row]) if "id" in sample else self._watch.take_number(source))


class SubwordText:
    """What fairseq's commands use in place of a `--bpe`: raw text to subwords between spaces, and back."""

    def __init__(self, vocabulary: Vocabulary, speller: Speller, decodes: bool) -> None:
        self._vocabulary, self._speller, self._decodes = vocabulary, speller, decodes

    def encode(self, text: str) -> str:
        symbols = self._vocabulary.source_dictionary.symbols
        return " ".join(symbols[number] for number in self._vocabulary.source_tokenizer.encode(text).ids)

    def decode(self, text: str) -> str:
        """fairseq sends both languages through here; the one that knows more of the subwords reads them."""
        if not self._decodes:
            return text
        vocabulary, subwords = self._vocabulary, text.split(" ") if text else []
        tokenizer, dictionary = max(
            (vocabulary.target_tokenizer, vocabulary.target_dictionary),
            (vocabulary.source_tokenizer, vocabulary.source_dictionary),
            key=lambda side: sum(subword in side[1] for subword in subwords),
        )
        decode = self._speller.decode if tokenizer is vocabulary.target_tokenizer else tokenizer.decode
        return decode([dictionary.index(subword) for subword in subwords])


def _refuse_unsupported(args: Any, options: InputOptions) -> None:
    if options.window_context or options.needs_clusters:
        unsupported = ["print_alignment", "constraints"]
        if options.concatenate == "both":  # these would apply to the context, too
            unsupported += ["prefix_size", "no_repeat_ngram_size", "match_source_len"]
        for name in unsupported:
            if getattr(args, name, None):
                raise InputError(f"--{name.replace('_', '-')} is not available for a model that reads context this way")


@register_scorer("signed_bleu", dataclass=FairseqDataclass)
class SignedBleu(BaseScorer):
    """sacreBLEU with its signature. fairseq's default would count subwords."""

    # The current batch's raw references. fairseq hands a scorer only decoded ones, in which unknown subwords are lost.
    references: ClassVar[deque[str]] = deque()

    def add_string(self, ref: str, pred: str) -> None:
        super().add_string(self.references.popleft() if self.references else ref, pred)

    def score(self) -> float:
        return BLEU().corpus_score(self.pred, [self.ref]).score

    def result_string(self) -> str:
        metric = BLEU()
        return f"{metric.corpus_score(self.pred, [self.ref])} {metric.get_signature()}"

"""The calls that a loaded translator answers."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import torch

from fairseq_coref.api.inputs import check_characters
from fairseq_coref.api.translator.coreference import cluster_resolver, pronoun_chooser
from fairseq_coref.api.translator.jobs import AnyPassage, Job, JobMaker
from fairseq_coref.augment import Passage, PreparedFolder, Resolving
from fairseq_coref.devices import check_precision, usable_device
from fairseq_coref.documents.layouts import read_layout
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.translation.backends.base import Settings
from fairseq_coref.translation.backends.choice import load_backend
from fairseq_coref.translation.decoding import Progress
from fairseq_coref.translation.engine import Engine
from fairseq_coref.translation.folders import read_model
from fairseq_coref.translation.pronouns.antecedents import REACH, Place
from fairseq_coref.translation.pronouns.chooser import PronounChooser
from fairseq_coref.translation.spec import TranslatorSpec

log = logging.getLogger(__name__)

Report = Callable[[int, int, str], object]


def _log_fault(document: int, sentence: int, fault: str) -> None:
    log.warning("sentence %d of document %d: %s", sentence, document, fault)


class Translator:
    """A translation model, or an ensemble of them, ready for raw text. Get one from `Translator.load`."""

    def __init__(self, engine: Engine, resolver: Any, chooser: PronounChooser | None) -> None:
        self._engine, self._spec, self._jobs, self._chooser = engine, engine.spec, JobMaker(engine, resolver), chooser

    @classmethod
    def load(
        cls,
        checkpoint: AnyPath | Sequence[AnyPath],
        *,
        resolver: Any = None,
        coreference: bool = True,
        data: AnyPath | None = None,
        languages: tuple[str, str] | None = None,
        device: str | torch.device | None = None,
        precision: str | None = None,
        beam: int = 4,
        length_penalty: float = 0.6,
        max_tokens: int = 4096,
    ) -> Translator:
        """Load one model, or several as an ensemble: checkpoints, exported folders or Hugging Face models.

        `languages` tells a Hugging Face model its source and target: by default its own, or English and German.
        `resolver` is a `Resolver` or the name of one. A model that reads clusters gets them from it; one that reads
        single sentences has its pronouns chosen with it. An untouched Hugging Face model has `en` for that, unless
        `coreference` is false. `data` is a prepared folder; only a stock fairseq checkpoint needs it, for its subwords.
        `precision` is fp32 (the default), fp16, bf16, or int8 where CTranslate2 runs the model. A resolver keeps its
        own default unless one of the first three is given. `max_tokens` bounds the subwords in a batch.
        """
        if beam < 1 or max_tokens < 1:
            raise InputError(f"the beam and max_tokens must be at least 1, not {beam} and {max_tokens}")
        if not math.isfinite(length_penalty):
            raise InputError(f"the length penalty must be a finite number, not {length_penalty}")
        if resolver is not None and not coreference:
            raise InputError("a resolver is of no use without coreference; give only one of the two")
        for_resolver = None if precision == "int8" else precision
        precision = precision or "fp32"
        check_precision(precision)
        place, paths = usable_device(device), [checkpoint] if isinstance(checkpoint, str | os.PathLike) else checkpoint
        prepared = None if data is None else TranslatorSpec.of_folder(PreparedFolder(data))
        checkpoints = [read_model(path, prepared or languages) for path in paths]
        is_choosing = resolver is not None or (coreference and all(each.is_untouched for each in checkpoints))
        settings = Settings(beam, length_penalty, max_tokens)
        engine = Engine(*load_backend(checkpoints, prepared, settings, place, precision))
        del checkpoints  # their weights would stay in memory while a resolver loads
        spec = engine.spec
        if languages is not None and tuple(languages) != spec.languages:
            raise InputError(f"the model translates {' to '.join(spec.languages)}, not {' to '.join(languages)}")
        if spec.inputs.needs_clusters:
            if not coreference:
                raise InputError("this model reads coreference clusters, so it cannot do without coreference")
            return cls(engine, cluster_resolver(spec, resolver, place, for_resolver), None)
        return cls(engine, None, pronoun_chooser(engine, resolver, place, for_resolver) if is_choosing else None)

    @property
    def languages(self) -> tuple[str, str]:
        """The source and the target language."""
        return self._spec.languages

    @property
    def backend(self) -> str:
        """What runs the model: "ctranslate2" or "torch"."""
        return self._engine.backend.name

    @property
    def precision(self) -> str:
        return self._engine.backend.precision

    @property
    def context(self) -> int:
        """How many earlier sentences can influence a translation."""
        return REACH if self._chooser else self._spec.inputs.window_context

    @property
    def chooses_pronouns(self) -> bool:
        """Whether coreference may change the pronouns that the model wrote."""
        return self._chooser is not None

    @property
    def target_context(self) -> int:
        """How many earlier translations the model reads."""
        return self._spec.inputs.target_context

    @property
    def uses_target_context(self) -> bool:
        return self.target_context > 0

    @property
    def needs_clusters(self) -> bool:
        """If so, give `load` a resolver, or give each passage its clusters."""
        return self._spec.inputs.needs_clusters

    @property
    def resolver_name(self) -> str | None:
        """The resolver that made the training data's clusters, if one did."""
        return self._spec.resolver

    @property
    def resolving(self) -> Resolving:
        """What is asked of the resolver: the same as for the training data."""
        return self._jobs.resolving

    @overload
    def __call__(self, text: str, *, layout: str = ...) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, text: Iterable[str], *, layout: str = ...) -> list[str]: ...

    def __call__(self, text: str | Iterable[str], *, layout: str = "prose") -> str | list[str]:
        """Translate a text as one document, or each of several. `layout` is as for the command, such as "markdown".

        By default paragraphs stay, and each becomes one line.
        """
        sources = [read_layout(each, layout) for each in ([text] if isinstance(text, str) else text)]
        for each in sources:
            check_characters(each.source, "the text")
        sentences = [each.sentences(self.languages[0]) for each in sources]
        translations = self.translate([sentence.text for sentence in each] for each in sentences)
        rows = zip(sources, sentences, translations, strict=True)
        joined = [source.rebuilt(own, texts, self.translate_phrases, self.languages[1]) for source, own, texts in rows]
        return joined[0] if isinstance(text, str) else joined

    def translate_phrases(self, phrases: Sequence[str]) -> list[str]:
        """Each alone and in silence: they only show where a sentence's tags belong."""
        return [text for (text,) in self.translate((Passage([each], []) for each in phrases), report=lambda *_: None)]

    def translate(
        self,
        documents: Iterable[AnyPassage],
        *,
        progress: Progress | None = None,
        report: Report = _log_fault,
    ) -> Iterator[list[str]]:
        """Translate each document's sentences in order. A blank sentence gets an empty translation.

        `progress` is called with the number of sentences that have just been finished. `report` is told the document
        and the sentence, both from 1, and the fault, wherever a translation may lack something; by default it logs.
        """
        first = 1  # the number that the jobs give the first of the passages
        for passages, jobs in self._jobs.whole(documents):
            still_open = sum(self._chooser.may_change(job.text) for job in jobs) if self._chooser else 0
            counter = _Counter(progress, len(jobs), still_open)
            places = [(number - first, sentence - 1) for (number, sentence), *_ in jobs]
            plain = self._texts(jobs, counter.translated, report)
            texts = self._chosen(passages, dict(zip(places, plain, strict=True)))
            counter.finish()
            for number, passage in enumerate(passages):
                yield [texts[number, sentence] for sentence in range(len(passage.sentences))]
            first += len(passages)

    def translate_some(
        self, documents: Sequence[Sequence[str]], places: Sequence[Place], report: Report = _log_fault
    ) -> tuple[list[str], list[str]]:
        """Internal: what `translate` gives at these places, counted from 0; and that before pronouns are chosen."""
        if self.target_context:
            whole = list(self.translate(documents, report=report))
            return ([whole[number][place] for number, place in places],) * 2
        plain = self._texts(self._jobs.some(documents, places), None, report)
        chosen = self._chosen(list(map(self._jobs.passage, documents)), dict(zip(places, plain, strict=True)))
        return list(chosen.values()), plain

    def translate_last(
        self,
        passages: Iterable[AnyPassage],
        target_contexts: Iterable[Sequence[str]] | None = None,
        *,
        report: Report = _log_fault,
    ) -> list[str]:
        """Translate each passage's last sentence. The arguments are as in `score_last` and `translate`."""
        checked = list(map(self._jobs.passage, passages))
        contexts = None if target_contexts is None else list(target_contexts)
        groups = self._jobs.last(checked, contexts)
        texts = (text for jobs in groups for text in self._texts(jobs, None, report))
        by_place = {(number, len(checked[number].sentences) - 1): text for number, text in enumerate(texts)}
        return list(self._chosen(checked, by_place, contexts).values())

    def score_last(
        self,
        passages: Iterable[AnyPassage],
        target_contexts: Iterable[Sequence[str]] | None,
        candidates: Iterable[Sequence[str]],
    ) -> list[list[float]]:
        """Each candidate's negative log-probability as the translation of its passage's last sentence.

        Scores are natural logarithms summed over subwords, EOS included; lower is better. A passage's `target_contexts`
        are the translations of its nearest earlier sentences, oldest first. Those that are missing are translated
        one by one, without context. A CADec's draft is its base's translation, and never sees a candidate.
        Where pronouns are chosen, the scores hold their bonus.
        """
        checked, choices = list(map(self._jobs.passage, passages)), list(candidates)
        contexts = None if target_contexts is None else list(target_contexts)
        groups = self._jobs.last(checked, contexts, choices)
        score = self._engine.backend.log_probabilities
        sums = [totals for jobs in groups for totals in score([job.example for job in jobs])]
        bonuses = [[0.0] * len(each) for each in sums]
        if self._chooser:
            bonuses = self._chooser.bonuses(checked, choices, _by_place(checked, contexts))
        return [[-total - bonus for total, bonus in zip(*row, strict=True)] for row in zip(sums, bonuses, strict=True)]

    def _texts(self, jobs: Sequence[Job], progress: Progress | None, report: Report) -> list[str]:
        translations = self._engine.translate([job.text for job in jobs], [job.example for job in jobs], progress)
        for job, translation in zip(jobs, translations, strict=True):
            for fault in translation.faults:
                report(*job.place, fault)
        return [translation.text for translation in translations]

    def _chosen(
        self, passages: Sequence[Passage], texts: Mapping[Place, str], contexts: Sequence[Sequence[str]] | None = None
    ) -> Mapping[Place, str]:
        return self._chooser.choose(passages, texts, _by_place(passages, contexts)) if self._chooser else texts


def _by_place(passages: Sequence[Passage], target_contexts: Sequence[Sequence[str]] | None) -> dict[Place, str]:
    return {
        (number, len(passages[number].sentences) - 1 - distance): text
        for number, context in enumerate(target_contexts or ())
        for distance, text in enumerate(reversed(context or ()), start=1)
    }


class _Counter:
    """Tells `progress` of finished sentences. Those whose pronouns are still open count only at the end."""

    def __init__(self, progress: Progress | None, sentences: int, still_open: int) -> None:
        self._progress, self._untold, self._open = progress, sentences, still_open

    def translated(self, sentences: int) -> None:
        self._tell(min(sentences, self._untold - self._open))

    def finish(self) -> None:
        self._tell(self._untold)

    def _tell(self, sentences: int) -> None:
        self._untold -= sentences
        if sentences and self._progress:
            self._progress(sentences)

"""Resolving texts with a trained model. Needs no fairseq."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, overload

import torch

from fairseq_coref.api.confidence import Confidence
from fairseq_coref.api.dialogue import respect_speakers
from fairseq_coref.api.inputs import Speakers, Words, is_list, make_document
from fairseq_coref.api.regrouping import regroup
from fairseq_coref.api.results import Result
from fairseq_coref.coref.precision import for_inference
from fairseq_coref.coref.prediction import Options, Prediction
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.devices import check_precision, usable_device
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.zeros import without_added_zeros
from fairseq_coref.errors import InputError
from fairseq_coref.pretrained.names import DEFAULT_RESOLVER, find_model

log = logging.getLogger(__name__)

Text = str | Document | Words

_PREDICT_ONLY = ("candidates_for", "least_spans_per_word", "vectors")
_OPTIONS = [option.name for option in fields(Options) if option.name not in _PREDICT_ONLY]
_TRANSLATION_SPANS_PER_WORD = 0.4  # an antecedent that nothing else refers to is a weak mention, easily pruned


class Resolver:
    """Finds the entities of texts. Make one with `Resolver.load`, and call it."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device, precision: str | None) -> None:
        self._predictor = for_inference(checkpoint, device, precision)
        self._singletons, self._genres = checkpoint.spec.singletons, checkpoint.spec.genres
        self._regroups = checkpoint.spec.regroups
        self._confidence = Confidence(checkpoint.spec.calibration, checkpoint.path)
        self.device, self.precision = device, self._predictor.precision

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] = DEFAULT_RESOLVER,
        device: str | torch.device | None = None,
        precision: str | None = None,
        *,
        revision: str | None = None,
        encoder: str | os.PathLike[str] | None = None,
        layer_cache: str | os.PathLike[str] | None = None,
    ) -> Resolver:
        """Load a ready model, a checkpoint of `--task coref`, an exported or F-coref folder, or a hub name.

        By default it runs on a GPU if there is one, in the fastest precision that keeps its accuracy. A hub name is
        downloaded once; `revision` asks the hub for a branch, tag or commit. `layer_cache` is for a `coref_c2f` that
        was trained on cached layers: the file that has those of the texts to come. `encoder` is a folder with the
        base encoder of a ready model, in place of its download.
        """
        check_precision(precision or "fp32")
        place = usable_device(device)
        checkpoint = Checkpoint.read(find_model(path, revision), encoder)
        if layer_cache is not None:
            checkpoint = _with_layer_cache(checkpoint, os.fspath(layer_cache))
        return cls(checkpoint, place, precision)

    @overload
    def __call__(self, text: str | Document | None = None, **options: Any) -> Result: ...

    @overload
    def __call__(self, text: Sequence[Text], **options: Any) -> list[Result]: ...

    @overload
    def __call__(self, text: Iterable[Text], **options: Any) -> Iterator[Result]: ...

    def __call__(
        self,
        text: str | Document | Iterable[Text] | None = None,
        *,
        words: Words | None = None,
        turns: Iterable[tuple[str, str]] | None = None,
        speakers: Speakers | None = None,
        mentions: Iterable[tuple[int, int]] | None = None,
        language: str | None = None,
        genre: str | None = None,
        **options: Any,
    ) -> Result | list[Result] | Iterator[Result]:
        """The result for one text, a list for a list, and an iterator for an iterator, which is read as needed.

        Each of several texts is a string, a list of words or sentences, or a `Document`. The keywords up to `genre`
        are those of `make_document`, and `options` are those of `resolve`.
        """
        if genre is not None and genre not in self._genres:
            log.warning("the model knows no genre %r; its genres: %s", genre, ", ".join(self._genres) or "none")
        about: dict[str, Any] = {"language": language, "genre": genre}
        if text is None or isinstance(text, str):
            document = make_document(text, words=words, turns=turns, speakers=speakers, mentions=mentions, **about)
            return next(self._results([document], {"given_mentions": mentions is not None} | options))
        if any(each is not None for each in (words, turns, speakers, mentions)):
            raise InputError("words, turns, speakers and mentions are for one text; for several, see make_document")
        if isinstance(text, Document):
            return next(self._results([_document(text, 1, about)], options))
        if isinstance(text, bytes | Mapping) or not isinstance(text, Iterable):
            raise InputError(f"expected a text or several, not {shorten(text)}")
        results = self._results((_document(each, number, about) for number, each in enumerate(text, 1)), options)
        return list(results) if hasattr(text, "__len__") else results

    def resolve(self, documents: Iterable[Document], **options: Any) -> Iterator[Document]:
        """The documents in order, each with its predicted entities. They are read a batch at a time.

        Options:
            singletons: Whether to give entities of one mention; by default, if the model was trained on them.
            given_mentions: Cluster the documents' own mentions, and keep them all.
            zeros: If false, add no empty nodes for dropped pronouns, so that every word keeps its index. Those
                that were added earlier go with the old entities, unless `given_mentions` keeps them.
            discontinuous: If false, seek no mentions of two parts, though the model has learned to.
            guidelines: Annotation guidelines that the model learned besides its default ones.
            link_bias: Added to the score of every link, so that more are made; by default the model's own.
            window_words: A longer document is resolved in windows of about this size.
            link_windows: If false, no entity crosses from one window to another.
            regroup: Whether to join and cut entities by their names and genders; by default, for `en` and `en-fast`.
            max_tokens: Subwords in a batch; by default, what suits the device.
        """
        return (prediction.document for prediction in self.predict(map(_as_document, documents), options))

    def resolve_for_translation(
        self, documents: Iterable[Document], pronouns: Collection[str], vectors: bool
    ) -> Iterator[tuple[Document, dict[Mention, dict[Mention, float]], dict[Mention, Any]]]:
        """Internal: for `augment.resolution`, the entities, the probabilities of pronouns' links, and vectors."""
        options = Options(
            candidates_for=lambda text: (index for index, word in enumerate(text.words) if word.lower() in pronouns),
            least_spans_per_word=_TRANSLATION_SPANS_PER_WORD if pronouns else 0,
            vectors=vectors,
            zeros=False,
        )
        for found in self._predictor.predict(documents, options):
            links = {Mention.span(word, word): own.antecedents for word, own in found.candidates.items()}
            yield found.document, links, {span: vector.half().numpy() for span, vector in found.vectors.items()}

    def signature(self) -> str:
        """Internal: tells resolvers apart, since one's mention vectors mean nothing to a translator of another's.

        It hashes the signs of the weights above the encoder: training changes them, but no export or precision does.
        """
        signs = hashlib.sha256()
        for name, weight in sorted(self._predictor.network.state_dict().items()):
            if not name.startswith("encoder."):
                signs.update(weight.signbit().cpu().numpy().tobytes())
        return signs.hexdigest()[:16]

    def predict(self, documents: Iterable[Document], options: dict[str, Any], **more: Any) -> Iterator[Prediction]:
        """Internal: the entities with their evidence. `options` are those of `resolve`, and `more` may be:

        candidates_for: Picks words of a document, by index. `Prediction.candidates` then gives each the network's
            probability of every candidate antecedent and of having none, whatever the entities and speakers are.
        least_spans_per_word: Keep more spans than the model would, so that fewer words and candidates are pruned.
        vectors: Give the vectors of the mentions and of those candidates.
        """
        if unknown := sorted(options.keys() - _OPTIONS):
            raise TypeError(f"{unknown[0]!r} is no option; there are {', '.join(_OPTIONS)}")
        given = {name: value for name, value in options.items() if value is not None}
        given.setdefault("singletons", self._singletons)
        given.setdefault("regroup", self._regroups and given.get("link_windows", True))
        chosen = Options(**given, **more)
        if not chosen.given_mentions:
            documents = map(without_added_zeros, documents)
        predictions = (respect_speakers(each, chosen) for each in self._predictor.predict(documents, chosen))
        return (regroup(each, chosen) for each in predictions) if chosen.regroup else predictions

    def _results(self, documents: Iterable[Document], options: dict[str, Any]) -> Iterator[Result]:
        return (
            Result(each.document, *self._confidence(each), each.evidence.links)
            for each in self.predict(documents, options)
        )


def _with_layer_cache(checkpoint: Checkpoint, path: str) -> Checkpoint:
    config: Any = checkpoint.spec.config
    if not getattr(config, "layer_cache", ""):
        raise InputError(f"{checkpoint.path}: was not trained with --layer-cache, so it reads none")
    return replace(checkpoint, spec=replace(checkpoint.spec, config=replace(config, layer_cache=path)))


def _as_document(document: object) -> Document:
    if not isinstance(document, Document):
        raise InputError(f"resolve takes Documents, not {shorten(document)}; for texts, call the resolver itself")
    return document


def _document(text: Any, number: int, about: dict[str, Any]) -> Document:
    if isinstance(text, Document):
        return replace(text, **{name: value for name, value in about.items() if value is not None})
    try:
        if isinstance(text, str):
            return make_document(text, name=f"text{number}", **about)
        if is_list(text):
            return make_document(words=text, name=f"text{number}", **about)
        raise InputError(f"a text must be a string, a list of words or a Document, not {shorten(text)}")
    except InputError as error:
        raise InputError(f"text {number}: {error}") from error

"""CADec in use: a draft from the base, then the second pass. The base reads no input twice in a row."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from fairseq_coref.translation.batches import Batch, Collater, groups_by_size, pad, to_device
from fairseq_coref.translation.decoding import Decoding, Results, best_ids
from fairseq_coref.translation.examples import Ids, SentenceExample, SourceInput
from fairseq_coref.translation.models.cadec.memory import Sentences
from fairseq_coref.translation.models.cadec.model import Cadec
from fairseq_coref.translation.search import Encoded, Searches


@dataclass(eq=False)
class _Known:
    """What the bases have made of one source. Lists have a tensor (subwords, features) for each model."""

    source: SourceInput
    states: list[Tensor] = field(default_factory=list)
    draft: Ids | None = None
    read: dict[bytes, list[Tensor]] = field(default_factory=dict)  # by translation


class CadecDecoding(Decoding):
    """First sentences are searched with the user's settings, and drafts by plain beam search."""

    def __init__(self, models: Sequence[Cadec], searches: Searches, collater: Collater, max_subwords: int) -> None:
        super().__init__(models, searches, collater, max_subwords)
        bases = [model.base.model for model in models]
        self._base_search, self._draft_search = searches.over(bases), searches.over(bases, is_plain=True)
        self._known: dict[Hashable, _Known] = {}

    def look_ahead(self, examples: Sequence[SentenceExample]) -> None:
        """Encode and draft. What these examples have no use for is forgotten, which bounds the memory."""
        sources = {self._key(each): each for example in examples for each in (*example.source_context, example.source)}
        self._known = {key: self._known.get(key) or _Known(source) for key, source in sources.items()}
        for group in self._by_length(known for known in self._known.values() if not known.states):
            batch = to_device(self.collater.encoder_input([known.source for known in group]), self._device)
            for model in self.models:
                for known, row in zip(group, model.base.encode(batch), strict=True):
                    size = len(known.source.ids) + sum(model.base.frame)
                    known.states.append(row[-size:] if self.collater.options.left_pad_source else row[:size])
        self.translate_alone([example.source for example in examples if example.source_context])

    def translate_stage(self, examples: Sequence[SentenceExample]) -> Results:
        """A document's first sentence is the base's."""
        first = self._run([example for example in examples if not example.source_context], self._base_search)
        return first | super().translate_stage([example for example in examples if example.source_context])

    def loss_groups(self, examples: Sequence[SentenceExample]) -> Iterator[tuple[nn.Module, Batch]]:
        yield from super().loss_groups([example for example in examples if example.source_context])
        collate = Collater(self.collater.options, self.collater.vocabulary)
        for group in self.groups([example for example in examples if not example.source_context]):
            yield self.models[0].base.model, collate(group)

    def translate_alone(self, sources: Sequence[SourceInput]) -> list[Ids]:
        wanted = [self._known[self._key(source)] for source in sources]
        for group in self._by_length(known for known in dict.fromkeys(wanted) if known.draft is None):
            encoded = self._for_bases([SentenceExample(0, known.source.ids, known.source) for known in group])
            for known, draft in zip(
                group, best_ids(dict(enumerate(self._draft_search(encoded)))).values(), strict=True
            ):
                known.draft = draft
        return [known.draft for known in wanted if known.draft is not None]

    def encode(self, examples: Sequence[SentenceExample]) -> Iterator[Encoded]:
        yield from map(self._for_bases, self.groups([example for example in examples if not example.source_context]))
        yield from map(self._for_second_pass, self.groups([example for example in examples if example.source_context]))

    def _for_bases(self, examples: Sequence[SentenceExample]) -> Encoded:
        known = [self._known[self._key(example.source)] for example in examples]
        encodings = [
            model.base.encoding(*_padded([each.states[number] for each in known]))
            for number, model in enumerate(self.models)
        ]
        return Encoded(examples, [model.base.model for model in self.models], encodings)

    def _for_second_pass(self, examples: Sequence[SentenceExample]) -> Encoded:
        drafts = self.translate_alone([example.source for example in examples])
        sources = [source for example in examples for source in (*example.source_context, example.source)]
        translations = [
            ids
            for example, draft in zip(examples, drafts, strict=True)
            for ids in (*example.target_context, draft)
            if ids is not None
        ]
        places = [
            (number, distance)
            for number, example in enumerate(examples)
            for distance in range(len(example.source_context), -1, -1)
        ]
        owners, distances = torch.tensor(places, device=self._device).unbind(1)
        current = torch.tensor([row for row, (_, distance) in enumerate(places) if not distance], device=self._device)
        known = [self._known[self._key(source)] for source in sources]
        read = self._read(list(zip(known, translations, strict=True)))
        rows = [source.labels for source in sources if source.labels is not None]
        labels = pad(rows, False).to(self._device) if rows else None

        encodings = []
        for number, model in enumerate(self.models):
            states, is_real = _padded([each.states[number] for each in known])
            source = Sentences(model.encoder.labelled(states, labels), is_real, owners, distances)
            target = Sentences(*_padded([each[number] for each in read]), owners, distances)
            encodings.append(model.encoder([source], [target], len(examples), (states[current], is_real[current])))
        return Encoded(examples, self.models, encodings)

    def _read(self, pairs: Sequence[tuple[_Known, Ids]]) -> list[list[Tensor]]:
        """The target memory's features for each source and translation."""
        unread = {(known, ids.tobytes()): (known, ids) for known, ids in pairs if ids.tobytes() not in known.read}
        for group in groups_by_size(unread.values(), lambda pair: len(pair[1]), self.max_subwords, tight=True):
            translations = pad([ids for _, ids in group], self.collater.vocabulary.pad).to(self._device)
            for number, model in enumerate(self.models):
                sources = _padded([known.states[number] for known, _ in group])
                features = model.base.read(translations, model.base.last_states(translations, *sources))
                for (known, ids), row in zip(group, features, strict=True):
                    known.read.setdefault(ids.tobytes(), []).append(row[: len(ids)])
        return [known.read[ids.tobytes()] for known, ids in pairs]

    def _by_length(self, known: Iterable[_Known]) -> Iterator[list[_Known]]:
        return groups_by_size(known, lambda each: len(each.source.ids), self.max_subwords, tight=True)

    def _key(self, source: SourceInput) -> Hashable:
        """Output labels never reach the base, so they may change without a new encoding."""
        labels = source.labels if self.collater.options.input_labels else None
        return tuple(each.tobytes() for each in (source.ids, labels, *(source.mentions or ())) if each is not None)

    @property
    def _device(self) -> torch.device:
        return next(self.models[0].parameters()).device


def _padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """(sentences, subwords, features), and which subwords are real."""
    padded = pad_sequence(list(rows), batch_first=True)
    lengths = torch.tensor([len(row) for row in rows], device=padded.device)
    return padded, torch.arange(padded.size(1), device=padded.device) < lengths[:, None]

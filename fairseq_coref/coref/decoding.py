"""From the scores of links to entities."""

import torch
from torch import Tensor

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.network import Ranking
from fairseq_coref.documents import Document, Entity, Mention


def decode(ranking: Ranking, batch: Batch, singletons: bool) -> list[list[Entity]]:
    """Each document's entities: the chains of best antecedents.

    With `singletons`, a span without links is an entity too, if it is more likely a mention than not. Mentions that
    were given are always kept.
    """
    spans = ranking.spans
    root = _chain_roots(ranking)
    is_mention = torch.bincount(root)[root] > 1
    if ranking.band is None:
        is_mention[:] = True
    elif singletons:
        is_mention |= spans.scores > 0
    document = batch.word_document[spans.first_word]
    words = torch.stack([spans.first_word, spans.last_word, spans.head_word], dim=1)
    words = words - torch.searchsorted(batch.word_document, document)[:, None]  # counted over the document

    entities: list[dict[int, Entity]] = [{} for _ in batch.document_words]
    for number, chain, *place in torch.column_stack([document, root, words])[is_mention].tolist():
        entities[number].setdefault(chain, Entity([])).mentions.append(Mention.span(*place))
    return [list(chains.values()) for chains in entities]


def attach(document: Document, entities: list[Entity]) -> Document:
    """The document with its predicted entities. A dependency tree knows their heads better than the attention does."""
    predicted = document.with_entities(entities)
    return predicted if document.parents is None else without_heads(predicted)


def without_heads(document: Document) -> Document:
    return document.with_entities([Entity([Mention(m.word_ranges) for m in e.mentions]) for e in document.entities])


def _chain_roots(ranking: Ranking) -> Tensor:
    """The first span of each span's chain, found by doubling the steps along the links."""
    links = ranking.links
    itself = torch.arange(len(links.scores), device=links.scores.device)
    best = links.scores.argmax(1, keepdim=True)
    root = torch.cat([itself[:, None], links.antecedents], dim=1).gather(1, best)[:, 0]
    for _ in range(max(ranking.spans.document_spans).bit_length()):
        root = root[root]
    return root

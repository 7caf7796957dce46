import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.coref.pruning import prune
from tests.coref.plain import greedy


def prune_plainly(logits, document_words, kept_spans):
    spans, start = [], 0
    for words, count in zip(document_words, kept_spans, strict=True):
        rows = enumerate(logits[start : start + words].tolist(), start)
        scores = {(first, first + w): s for first, row in rows for w, s in enumerate(row) if s > -torch.inf}
        spans += greedy(scores, count)
        start += words
    return spans


def check(logits, document_words, kept_spans):
    word_document = torch.repeat_interleave(torch.tensor(document_words))
    room = torch.cat([torch.arange(words, 0, -1) for words in document_words])
    logits = logits.masked_fill(torch.arange(logits.size(1)) >= room[:, None], -torch.inf)
    first_word, last_word = prune(logits, word_document, kept_spans)
    found = list(zip(first_word.tolist(), last_word.tolist(), strict=True))
    assert found == prune_plainly(logits, document_words, kept_spans)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.integers(1, 12), st.floats(0, 1), st.integers(0, 999))
def test_rounds_keep_what_the_greedy_walk_keeps(document_words, max_width, share, seed):
    generator = torch.Generator().manual_seed(seed)
    logits = torch.randint(2 + seed, (sum(document_words), max_width), generator=generator).float()  # with ties
    check(logits, document_words, [max(1, int(share * words)) for words in document_words])


def test_a_long_chain_of_crossing_spans_is_settled():
    logits = torch.stack([torch.full((200,), -1.0), torch.arange(200.0)], dim=1)
    check(logits, [200], [150])

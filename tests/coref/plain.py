"""The network written straight from the thesis's equations, one span and one pair at a time.

It shares the weights of a `SpanRanker`, and none of its code.
"""

import math

import torch


def crosses(one, other):
    return one[0] < other[0] <= one[1] < other[1] or other[0] < one[0] <= other[1] < one[1]


def greedy(scores, count):
    kept = []
    for span in sorted(scores, key=lambda span: (-scores[span], span)):
        if len(kept) < count and not any(crosses(span, other) for other in kept):
            kept.append(span)
    return sorted(kept)


def ffnn(scorer, vector):
    for layer in [scorer.first, *scorer.middle]:
        vector = torch.relu(layer.weight @ vector + layer.bias)
    return scorer.last.weight[0] @ vector + scorer.last.bias[0]


def gate(module, first, second):
    share = torch.sigmoid(module.layer.weight @ torch.cat([first, second]) + module.layer.bias)
    return share * first + (1 - share) * second


def distance_bin(distance):
    return distance if distance < 5 else min(9, int(math.log2(distance)) + 3)


def word_subwords(network, featurizer, example):
    """For each word, the vectors of its subwords. Each segment goes through the encoder alone."""
    words = [word for word, count in enumerate(example.word_subwords) for _ in range(count)]
    blocks, width = example.word_block[-1] + 1, featurizer.blocks_per_segment
    views = [{} for _ in words]
    for block in range(max(1, blocks - width + 1)):
        subwords = [subword for subword, word in enumerate(words) if block <= example.word_block[word] < block + width]
        ids = [*featurizer.tokenizer.prefix, *example.subword_ids[subwords].tolist(), *featurizer.tokenizer.suffix]
        states = network.encoder.transformer(torch.tensor([ids])).last_hidden_state[0, 1:-1]
        for subword, state in zip(subwords, states, strict=True):
            views[subword][block % width] = state
    vectors = [[] for _ in example.word_subwords]
    for word, view in zip(words, views, strict=True):
        even, odd = view.get(0, view.get(1)), view.get(1, view.get(0))
        vectors[word].append(even if width == 1 else gate(network.encoder.merge, even, odd))
    return vectors


def rank(network, featurizer, cfg, document):
    """The score of each link {(span, antecedent): score}, the ranking loss and the mention loss."""
    example, proposer, linker = featurizer(document), network.proposer, network.linker
    subwords = word_subwords(network, featurizer, example)
    entity = {(m.first_word, m.last_word): n for n, e in enumerate(document.entities) for m in e.mentions}

    g, mention, head = {}, {}, {}
    for start, stop in document.sentence_ranges:
        for first in range(start, stop):
            for last in range(first, min(stop, first + cfg.max_span_words)):
                inside, width = subwords[first : last + 1], last - first
                shares = torch.stack([proposer.attention.weight[0] @ word[0] for word in inside]).softmax(0)
                attended = sum(share * torch.stack(word).mean(0) for share, word in zip(shares, inside, strict=True))
                g[first, last] = torch.cat([inside[0][0], inside[-1][-1], attended, proposer.width.weight[width]])
                prior = proposer.width_prior.embedding[width] @ proposer.width_prior.direction
                mention[first, last] = ffnn(proposer.scorer, g[first, last]) + prior
                head[first, last] = first + int(shares.argmax())
    mention_loss = -sum(torch.sigmoid(s if span in entity else -s).log() for span, s in mention.items())
    spans = greedy({span: score.item() for span, score in mention.items()}, cfg.kept_spans(len(document.words)))

    def fast(i, j):
        prior = linker.distance_prior.embedding[distance_bin(i - j)] @ linker.distance_prior.direction
        coarse = g[spans[j]] @ linker.coarse.weight @ g[spans[i]] / math.sqrt(proposer.dim)
        return mention[spans[i]] + mention[spans[j]] + coarse + prior

    def features(i, j):
        one, other, forms = spans[i], spans[j], [word.lower() for word in document.words]
        matches = [forms[one[0]] == forms[other[0]], forms[one[1]] == forms[other[1]]]
        matches += [forms[head[one]] == forms[head[other]], one[1] - one[0] == other[1] - other[0]]
        values = [
            int(document.speakers[one[0]] == document.speakers[other[0]]),
            example.genre,
            distance_bin(i - j),
            min(10, example.word_block[one[0]] - example.word_block[other[0]]),
            sum(2**bit for bit, match in enumerate(matches) if match),
        ]
        return [table.weight[value] for table, value in zip(linker.features.embeddings, values, strict=False)]

    fixed = [{j: fast(i, j) for j in range(i)} for i in range(len(spans))]
    shortlists = [sorted(row, key=lambda j, row=row: -row[j].item())[: cfg.max_antecedents] for row in fixed]
    vectors = [g[span] for span in spans]
    for turn in range(cfg.refinements + 1):
        scores = []
        for i, own in enumerate(vectors):
            pairs = {j: torch.cat([own, vectors[j], own * vectors[j], *features(i, j)]) for j in shortlists[i]}
            scores.append(torch.stack([torch.zeros(()), *(fixed[i][j] + ffnn(linker.scorer, pairs[j]) for j in pairs)]))
        if turn < cfg.refinements:
            options = [torch.stack([vectors[j] for j in [i, *shortlist]]) for i, shortlist in enumerate(shortlists)]
            expected = [row.softmax(0) @ option for row, option in zip(scores, options, strict=True)]
            vectors = [gate(linker.refine, *pair) for pair in zip(vectors, expected, strict=True)]

    loss, links = 0, {}
    for span, shortlist, row in zip(spans, shortlists, scores, strict=True):
        right = [k for k, j in enumerate(shortlist, 1) if span in entity and entity.get(spans[j]) == entity[span]]
        loss = loss - row.softmax(0)[right or [0]].sum().log()
        links |= {(span, spans[j]): row[k].item() for k, j in enumerate(shortlist, 1)}
    return links, loss, mention_loss

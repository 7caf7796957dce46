"""Documents with random added zeros and discontinuous mentions, and a resolver that gives such."""

import random
import zlib
from types import SimpleNamespace

from fairseq_coref import Resolver
from fairseq_coref.api.confidence import Confidence
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Prediction
from fairseq_coref.documents import Entity, Mention
from fairseq_coref.documents.zeros import Zero, add_zeros


def predicted(document, seed, zeros=True):
    """Random entities, in which no two mentions overlap. Some zeros stay in none, and one entity has only zeros."""
    rng, found, mentions = random.Random(seed), [], []
    for start, stop in document.sentence_ranges:
        if zeros and not document.empty_words:
            relations = rng.choices(["nsubj", "obj"], k=rng.randint(0, 3))
            found += [Zero(rng.randrange(start, stop), each, rng.randint(start, stop)) for each in relations]
        word = start
        while word < stop:
            ranges = rng.choice([[(0, 0)]] * 4 + [[(0, 1)], [(0, 0), (2, 2)], [(0, 1), (3, 3)]])
            if word + ranges[-1][1] < stop and rng.random() < 0.7:
                parts = tuple((word + first, word + last) for first, last in ranges)
                mentions.append(Mention(parts, rng.choice(parts)[0]))
                word += ranges[-1][1]
            word += 1
    document, _, zero_words = add_zeros(document.with_entities([Entity(mentions)]), found)
    clusters = [[], [], [], []]
    for mention in document.entities[0].mentions:
        rng.choice(clusters[:3]).append(mention)
    for word in zero_words:
        rng.choice([*clusters, []]).append(Mention.span(word, word))
    return document.with_entities([Entity(sorted(each)) for each in sorted(filter(None, clusters), key=min)])


def random_resolver():
    """The real `Resolver` around a network whose answers are `predicted`, seeded by the text."""

    def predict(documents, options):
        for document in documents:
            found = predicted(document, zlib.crc32(" ".join(document.words).encode()), options.zeros)
            links = {
                mention: dict.fromkeys(entity.mentions[:place][-1:], 0.99)
                for entity in found.entities
                for place, mention in enumerate(entity.mentions)
            }
            anaphors = dict.fromkeys(range(len(found.words)), 5.0)
            yield Prediction(found, Evidence(links, dict.fromkeys(links, 3.0), anaphors), {})

    resolver = Resolver.__new__(Resolver)
    resolver._predictor, resolver._confidence = SimpleNamespace(predict=predict), Confidence({}, None)
    resolver._singletons, resolver._regroups, resolver._genres = True, False, []
    return resolver

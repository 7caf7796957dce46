"""How often rewriting names the right entity, and how many pronouns it replaces.

usage: score_rewriting.py MODEL ONTOGUM_CONLLU

A replacement is right if the key has the pronoun in one entity with the mention that the name was taken from (matched
by head), or with a mention of the very same words. One of a pronoun that the key leaves unmarked is wrong.
The model and the rules get the key's words, sentences and speakers, but not its tags or trees.
"""

import sys
from dataclasses import replace

import numpy as np

from fairseq_coref import Document, Resolver, Result, read
from fairseq_coref.api.export.calibration import Key
from fairseq_coref.api.inputs import with_text
from fairseq_coref.api.pronouns import language_of
from fairseq_coref.api.rewriting import DEFAULT_MIN_SCORE, Edit
from fairseq_coref.documents import Mention
from fairseq_coref.documents.text import covering_words

THRESHOLDS = sorted({0, 0.5, 0.7, *(step / 100 for step in range(80, 91)), DEFAULT_MIN_SCORE})
# The aims. The default is the strictest threshold that meets both in five of six resamples of the development set.
LEAST_RIGHT, LEAST_REPLACED = 0.9, 0.5


class Judge:
    def __init__(self, document: Document) -> None:
        self._key, self._spans, language = Key(document), with_text(document).char_spans or [], language_of(document)
        annotated = Result(document)
        self._entities = {
            pronoun.word: annotated.entities[pronoun.entity]
            for pronoun in annotated.pronouns
            if pronoun.entity is not None and pronoun.text.lower() in language.replaceable
        }
        self._text = annotated.text
        self.named = {word for word, entity in self._entities.items() if not language.is_pro_form(entity.main.text)}

    def pronoun_of(self, edit: Edit) -> int:
        return covering_words(self._spans, edit.start_char, edit.end_char)[0]

    def is_right(self, edit: Edit) -> bool:
        word, source = self.pronoun_of(edit), (edit.name_start_char, edit.name_end_char)
        if word not in self._entities:
            return False
        has_same_words = any(each.text == self._text[slice(*source)] for each in self._entities[word].mentions)
        return has_same_words or self._key.corefer(
            Mention.span(word, word), Mention.span(*covering_words(self._spans, *source))
        )

    def counts(self, edits: tuple[Edit, ...]) -> list[int]:
        """The right replacements, all replacements, the pronouns with a name that were replaced, and all of those."""
        replaced = self.named & set(map(self.pronoun_of, edits))
        return [sum(map(self.is_right, edits)), len(edits), len(replaced), len(self.named)]


def report(documents: list[Document], results: list[Result]) -> None:
    judges = list(map(Judge, documents))
    samples = np.random.default_rng(0).integers(len(documents), size=(5000, len(documents)))
    print("min_score  right (95% interval)      replaced (95% interval)   both aims met")
    for threshold in THRESHOLDS:
        counts = np.array([j.counts(r.rewrite(threshold).edits) for j, r in zip(judges, results, strict=True)])
        total, drawn = counts.sum(0), counts[samples].sum(1)
        shares = drawn[:, ::2] / np.maximum(drawn[:, 1::2], 1)  # (samples, 2)
        low, high = 100 * np.percentile(shares, [2.5, 97.5], axis=0)
        cells = [
            f"{100 * part / max(whole, 1):.1f}% of {whole} ({least:.0f} to {most:.0f})"
            for (part, whole), least, most in zip(total.reshape(2, 2), low, high, strict=True)
        ]
        met = (shares >= [LEAST_RIGHT, LEAST_REPLACED]).all(1).mean()
        print(f"{threshold:<9}  {cells[0]:<25} {cells[1]:<25} {met:.0%}", "default" * (threshold == DEFAULT_MIN_SCORE))


if __name__ == "__main__":
    keys = list(read(sys.argv[2]))
    report(keys, Resolver.load(sys.argv[1])([replace(each, parents=None, original=None) for each in keys]))

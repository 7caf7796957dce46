"""Picking the few sentences of a corpus that teach a translator to use an antecedent."""

import re
import zlib
from dataclasses import dataclass

from fairseq_coref.augment.corpus.sentences import Sentence
from fairseq_coref.augment.gender import NounLexicon, may_have_gendered_it, translation_of_it
from fairseq_coref.augment.passage import Passage, TextMention
from fairseq_coref.errors import InputError
from fairseq_coref.languages import Language

CONTEXT, PICKED, REST = range(3)  # what a stored sentence is for; these numbers are stored


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Train on the sentences in which a pronoun's antecedent lies in an earlier one, and on a share of the rest."""

    own_sentence: bool = False  # the antecedent may also lie in the pronoun's sentence
    every_pronoun: bool = False  # or anywhere, or disagree, or be lacking: the mix of real text
    gender: bool = False  # from English: the translations of "it" and of its antecedent must agree
    max_words: int | None = None  # in a source sentence that is trained on
    rest: float = 0.0  # the share of the other sentences to train on

    def __post_init__(self) -> None:
        if not 0 <= self.rest <= 1:
            raise InputError(f"--rest is a share from 0 to 1, not {self.rest}")
        if self.max_words is not None and self.max_words < 1:
            raise InputError(f"--select-max-words must be at least 1, not {self.max_words}")


@dataclass(frozen=True)
class Selector:
    """A `Selection` at work. `may_be_picked` and `may_be_rest` need no clusters, and so spare the resolver."""

    options: Selection
    language: Language  # of the source
    pronouns: tuple[str, ...] = ()  # in lower case; by default, all of the third person
    lexicon: NounLexicon | None = None  # for `options.gender`

    def may_be_picked(self, sentence: Sentence) -> bool:
        if not self._fits(sentence):
            return False
        if self.lexicon and not translation_of_it(sentence.source, sentence.target, self.lexicon.agreement):
            return False
        if self.options.every_pronoun:
            return any(map(self._is_wanted, re.findall(r"\w+", sentence.source.lower())))
        return bool(sentence.position) or self.options.own_sentence

    def may_be_rest(self, sentence: Sentence) -> bool:
        """A draw that depends on the text alone, and so is the same in every shard."""
        if zlib.crc32(sentence.source.encode()) >= self.options.rest * 2**32 or not self._fits(sentence):
            return False
        # Its wrong antecedent, or a translator's "es" in place of its er or sie, would teach to ignore antecedents.
        return not (self.lexicon and may_have_gendered_it(sentence.source, sentence.target, self.lexicon.agreement))

    def role(self, sentence: Sentence, window: Passage, translations: list[str]) -> int:
        """`translations` are those of the window's sentences."""
        if self.may_be_picked(sentence) and (
            self.options.every_pronoun
            or any(self._agrees(antecedent, window, translations) for antecedent in self._antecedents(window))
        ):
            return PICKED
        return REST if self.may_be_rest(sentence) else CONTEXT

    def _fits(self, sentence: Sentence) -> bool:
        words = len(sentence.source.split())
        return bool(words and sentence.target.strip()) and words <= (self.options.max_words or words)

    def _antecedents(self, window: Passage) -> list[TextMention]:
        """For each pronoun of the last sentence, the nearest earlier mention that is none, if it lies as required."""
        last, found = len(window.sentences) - 1, []
        for cluster in window.clusters or ():
            nearest = None
            for mention in sorted(cluster, key=lambda mention: mention[:3]):
                text = window.text_of(mention).lower()
                if not (self.language.is_pronoun(text) or text in self.pronouns):
                    nearest = mention
                elif nearest and mention.sentence == last and self._is_wanted(text):
                    found.append(nearest)
        return [mention for mention in found if self.options.own_sentence or mention.sentence < last]

    def _is_wanted(self, pronoun: str) -> bool:
        if self.lexicon:
            return pronoun == self.language.it
        return pronoun in self.pronouns if self.pronouns else self.language.is_anaphor(pronoun)

    def _agrees(self, antecedent: TextMention, window: Passage, translations: list[str]) -> bool:
        if self.lexicon is None:
            return True
        pronoun = translation_of_it(window.sentences[-1], translations[-1], self.lexicon.agreement)
        head = self.language.head(window.text_of(antecedent))
        noun = self.lexicon.translation(head, translations[antecedent.sentence])
        return pronoun is not None and noun is not None and self.lexicon.gender(noun) == pronoun.gender

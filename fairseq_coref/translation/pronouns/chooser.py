"""Choosing the pronouns of finished translations, and giving candidate translations their bonus."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_coref.augment import Passage
from fairseq_coref.languages.choice import PronounChoice
from fairseq_coref.languages.en.nouns import PLURAL
from fairseq_coref.translation.engine import Engine
from fairseq_coref.translation.pronouns.antecedents import (
    Noun,
    Nouns,
    Place,
    Resolver,
    given_nouns,
    pronouns_in,
    resolved_nouns,
)
from fairseq_coref.translation.pronouns.bonus import Belief, align, bonus
from fairseq_coref.translation.pronouns.genders import Question, genders_of

_LIKE_LENGTHS = 0.75, 1.35  # a second translation outside this ratio to the first has broken off, or loops

Beliefs = Mapping[int, Belief]  # of one sentence, by a pronoun's first character
_Target = tuple[Place, str]  # a sentence, and one translation of it


class _Option(NamedTuple):
    start: str  # of the translation: up to the form, and the few words after it that are scored too
    rest: str
    form_end_char: int
    bonus: float


@dataclass(frozen=True)
class PronounChooser:
    """A passage that has its own clusters needs no resolver."""

    engine: Engine
    choice: PronounChoice
    resolver: Resolver

    def may_change(self, source: str) -> bool:
        return bool(pronouns_in(source, self.choice.english_pronouns))

    def choose(
        self, passages: Sequence[Passage], translations: Mapping[Place, str], given: Mapping[Place, str]
    ) -> dict[Place, str]:
        """The same translations with better pronouns. `given` are the user's translations of other sentences.

        Each round settles one more pronoun in every sentence, from the left.
        """
        found = self._beliefs(passages, list(translations.items()), {**given, **translations}, self.engine)
        beliefs = {place: own for (place, _), own in found.items()}
        sources = {place: passages[place[0]].sentences[place[1]] for place in beliefs}
        texts, settled_chars = dict(translations), dict.fromkeys(beliefs, 0)
        while open_ := {
            place: options
            for place, chars in settled_chars.items()
            if (options := self._next_options(sources[place], texts[place], beliefs[place], chars))
        }:
            starts = [[option.start for option in options] for options in open_.values()]
            scores = self.engine.score_starts([sources[place] for place in open_], starts)
            best = {
                place: max(zip(options, own, strict=True), key=lambda pair: pair[0].bonus + pair[1])[0]
                for (place, options), own in zip(open_.items(), scores, strict=True)
            }
            changed = {place: option for place, option in best.items() if option is not open_[place][0]}
            texts |= zip(changed, self._completed([sources[p] for p in changed], list(changed.values())), strict=True)
            settled_chars = {place: option.form_end_char for place, option in best.items()}
        return texts

    def bonuses(
        self, passages: Sequence[Passage], candidates: Sequence[Sequence[str]], given: Mapping[Place, str]
    ) -> list[list[float]]:
        """What to add to the log-probability of each candidate for a passage's last sentence."""
        targets = {(n, len(passage.sentences) - 1): candidates[n] for n, passage in enumerate(passages)}
        pairs = [(place, target) for place, own in targets.items() for target in own]
        beliefs = self._beliefs(passages, pairs, given, self.engine.greedy())

        def total(place: Place, target: str) -> float:
            own = beliefs.get((place, target), {})
            aligned = align(passages[place[0]].sentences[-1], target, self.choice) if own else []
            return sum(
                bonus(pronoun, own[pronoun.start()], paradigm.forms[form.word], self.choice)
                for pronoun, form, paradigm in aligned
            )

        return [[total(place, target) for target in own] for place, own in targets.items()]

    def _beliefs(
        self, passages: Sequence[Passage], targets: Sequence[_Target], known: Mapping[Place, str], engine: Engine
    ) -> dict[_Target, Beliefs]:
        """For the pronouns that have a form in a target.

        A noun is sought in that target if it stands in its sentence, else in a `known` translation, else in `engine`'s.
        """
        pronouns = {
            ((place, target), each.pronoun.start()): each.pronoun[0].lower() in PLURAL
            for place, target in targets
            if passages[place[0]].clusters is None or passages[place[0]].clusters
            for each in align(passages[place[0]].sentences[place[1]], target, self.choice)
        }
        found = self._nouns(passages, {place for (place, _), _ in pronouns})
        nouns: list[tuple[_Target, int, Noun, str, str | None]] = []  # with the noun's sentence and its translation
        for (place, target), start_char in pronouns:
            for noun in found.get((place, start_char), ()):
                if self.engine.fits(sentence := passages[place[0]].sentences[noun.sentence]):
                    text = target if noun.sentence == place[1] else known.get((place[0], noun.sentence))
                    nouns.append(((place, target), start_char, noun, sentence, text))

        lacking = list(dict.fromkeys(sentence for *_, sentence, text in nouns if not text))
        made = dict(zip(lacking, (each.text for each in engine.translate_alone(lacking)), strict=True))
        questions = [
            Question.of(noun.text, pronouns[target, start_char], text or made[sentence], self.choice)
            for target, start_char, noun, sentence, text in nouns
        ]
        genders = genders_of(questions, self.choice, self.engine)

        beliefs: dict[_Target, dict[int, Counter[str]]] = {}
        for key, start_char in pronouns:
            beliefs.setdefault(key, {})[start_char] = Counter()
        for (key, start_char, noun, *_), question in zip(nouns, questions, strict=True):
            beliefs[key][start_char].update({each: noun.probability * p for each, p in genders[question].items()})
        return dict(beliefs)

    def _nouns(self, passages: Sequence[Passage], places: set[Place]) -> Nouns:
        unresolved = {place for place in places if passages[place[0]].clusters is None}
        found = resolved_nouns(passages, unresolved, self.choice.english_pronouns, self.resolver) if unresolved else {}
        for number, passage in enumerate(passages):
            found |= given_nouns(passage, number)
        return found

    def _next_options(self, source: str, target: str, beliefs: Beliefs, settled_chars: int) -> list[_Option]:
        """At the first open pronoun for which the bonus favours other forms: its present form, then those."""
        for pronoun, form, paradigm in align(source, target, self.choice):
            if form.start_char < settled_chars or pronoun.start() not in beliefs:
                continue
            after, count = target[form.end_char :], self.choice.words_ahead(target, form)
            ahead = "".join(re.findall(r" *[^ ]+", after)[:count])
            options: list[_Option] = []
            for word in (form.word, *(each for each in paradigm.forms if each not in paradigm.never_put)):
                start = self.choice.start_with(target, form, word) if options else target[: form.end_char]
                earned = bonus(pronoun, beliefs[pronoun.start()], paradigm.forms[word], self.choice)
                if not options or earned > options[0].bonus:
                    options.append(_Option(start + ahead, after[len(ahead) :], len(start), earned))
            if len(options) > 1:
                return options
        return []

    def _completed(self, sources: Sequence[str], options: Sequence[_Option]) -> list[str]:
        """Where later words agree, the rest is translated again. If that goes wrong, the old rest stays."""
        swapped = [option.start + option.rest for option in options]
        if not self.choice.later_words_agree:
            return swapped
        shortest, longest = _LIKE_LENGTHS
        again = self.engine.translate_alone(sources, [option.start for option in options])
        texts = (
            text
            if not faults and text.startswith(option.start) and shortest <= len(text) / len(old) <= longest
            else old
            for (text, faults), option, old in zip(again, options, swapped, strict=True)
        )
        return list(map(self.choice.agreeing, texts))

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
from fairseq_coref.translation.pronouns.antecedents import Place, Resolver, given_nouns, pronouns_in, resolved_nouns
from fairseq_coref.translation.pronouns.bonus import Belief, align, bonus
from fairseq_coref.translation.pronouns.genders import Question, genders_of

_LIKE_LENGTHS = 0.75, 1.35  # a second translation outside this ratio to the first has broken off, or loops

Beliefs = Mapping[int, Belief]  # of one sentence, by a pronoun's first character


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

    def choose(self, passages: Sequence[Passage], translations: Mapping[Place, str]) -> dict[Place, str]:
        """The same translations with better pronouns. Each round settles one more in every sentence, from the left."""
        beliefs = self._beliefs(passages, {place: [text] for place, text in translations.items()}, translations)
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

    def bonuses(self, passages: Sequence[Passage], candidates: Sequence[Sequence[str]]) -> list[list[float]]:
        """What to add to the log-probability of each candidate for a passage's last sentence."""
        targets = {(n, len(passage.sentences) - 1): candidates[n] for n, passage in enumerate(passages)}
        beliefs = self._beliefs(passages, targets, None)

        def total(place: Place, target: str) -> float:
            aligned = align(passages[place[0]].sentences[-1], target, self.choice) if place in beliefs else []
            return sum(
                bonus(pronoun, beliefs[place][pronoun.start()], paradigm.forms[form.word], self.choice)
                for pronoun, form, paradigm in aligned
            )

        return [[total(place, target) for target in own] for place, own in targets.items()]

    def _beliefs(
        self, passages: Sequence[Passage], targets: Mapping[Place, Sequence[str]], known: Mapping[Place, str] | None
    ) -> dict[Place, Beliefs]:
        """For the pronouns that have a form in one of their sentence's `targets`.

        `known` are the translations so far. With none, greedy ones of the nouns' sentences will do.
        """
        pronouns = {
            (place, each.pronoun.start()): each.pronoun[0].lower() in PLURAL
            for place, own in targets.items()
            if passages[place[0]].clusters is None or passages[place[0]].clusters
            for target in own
            for each in align(passages[place[0]].sentences[place[1]], target, self.choice)
        }
        unresolved = {place for place, _ in pronouns if passages[place[0]].clusters is None}
        found = resolved_nouns(passages, unresolved, self.choice.english_pronouns, self.resolver) if unresolved else {}
        for number, passage in enumerate(passages):
            found |= given_nouns(passage, number)
        nouns = [
            (key, noun, sentence)
            for key in pronouns
            for noun in found.get(key, ())
            if self.engine.fits(sentence := passages[key[0][0]].sentences[noun.sentence])
        ]

        translated = {passages[number].sentences[place]: text for (number, place), text in (known or {}).items()}
        lacking = list(dict.fromkeys(sentence for *_, sentence in nouns if sentence not in translated))
        engine = self.engine.greedy() if known is None else self.engine
        translated |= zip(lacking, (each.text for each in engine.translate_alone(lacking)), strict=True)
        questions = [Question(noun.text, pronouns[key], translated[sentence]) for key, noun, sentence in nouns]
        genders = genders_of(questions, self.choice, self.engine)

        beliefs: dict[Place, dict[int, Counter[str]]] = {}
        for place, start_char in pronouns:
            beliefs.setdefault(place, {})[start_char] = Counter()
        for ((place, start_char), noun, _), question in zip(nouns, questions, strict=True):
            beliefs[place][start_char].update({each: noun.probability * p for each, p in genders[question].items()})
        return dict(beliefs)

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
        return [
            text
            if not faults and text.startswith(option.start) and shortest <= len(text) / len(old) <= longest
            else old
            for (text, faults), option, old in zip(again, options, swapped, strict=True)
        ]

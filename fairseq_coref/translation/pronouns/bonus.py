"""Which form of a translation stands for which pronoun of the source, and the bonus that it earns."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment

from fairseq_coref.languages.agreement import NEUTER
from fairseq_coref.languages.choice import Form, Paradigm, PronounChoice
from fairseq_coref.languages.en.clauses import describes, identifies
from fairseq_coref.translation.pronouns.antecedents import pronouns_in

_IDENTIFYING = 3.0  # nats more of threshold
_RIVAL_CLAIM = 0.25  # in a tie, a form is rather another word's, and so is left alone

Belief = Mapping[str, float]  # that a pronoun stands for a noun of each gender; what is left is for no noun


class Aligned(NamedTuple):
    pronoun: re.Match[str]  # of the source
    form: Form
    paradigm: Paradigm


def align(source: str, target: str, choice: PronounChoice) -> list[Aligned]:
    """In the target's order. Each English word claims one form that can translate it, the nearer the better."""
    pronouns = pronouns_in(source, choice.english_pronouns)
    if not pronouns or not (forms := list(choice.forms(target))):
        return []

    def paradigm_of(word: re.Match[str], form: Form) -> Paradigm | None:
        fitting = (each for each in choice.paradigms if each.english == word[0].lower() and form.word in each.forms)
        return next((each for each in fitting if not each.needs_adjective or describes(source, word.start())), None)

    def worth(word: re.Match[str], form: Form) -> float:
        nearness = 1 - abs(word.start() / len(source) - form.start_char / len(target))
        if choice.surely_accounts_for(word[0].lower(), form, target):
            return nearness + 1
        if word[0].lower() in choice.rivals:
            return nearness + _RIVAL_CLAIM if choice.accounts_for(word[0].lower(), form, target) else 0
        return nearness if paradigm_of(word, form) else 0

    words = pronouns + pronouns_in(source, choice.rivals)
    rows, columns = linear_sum_assignment([[worth(word, form) for form in forms] for word in words], maximize=True)
    return [
        Aligned(words[row], forms[column], paradigm)
        for column, row in sorted(zip(columns, rows, strict=True))
        if (paradigm := paradigm_of(words[row], forms[column]))
    ]


def bonus(pronoun: re.Match[str], belief: Belief, genders: Sequence[str], choice: PronounChoice) -> float:
    """What is added to the log-probability of a form that has these genders. The neuter is the mark to beat."""
    threshold = choice.threshold + _IDENTIFYING * identifies(pronoun.string, pronoun.start())
    least = -threshold * sum(belief.values())  # where no noun is known, the translator's own choice stands
    return max(
        0.0 if gender == NEUTER else max(least, choice.strengths[gender] * belief.get(gender, 0) - threshold)
        for gender in genders
    )

"""The English rules see words alone, and GUM's tags and trees judge them."""

from collections import Counter
from dataclasses import replace

from fairseq_coref import read
from fairseq_coref.api.inputs import with_text
from fairseq_coref.api.rewriting.reading import Reading
from fairseq_coref.languages.agreement import PLURAL
from fairseq_coref.languages.en import ENGLISH
from fairseq_coref.languages.en.her import her_is_possessive


def decisions(document):
    """Each as its kind, and whether it is right. None is no decision."""
    tags = document.original.columns()["XPOS"]
    reading = Reading(with_text(replace(document, parents=None, original=None, entities=[])), ENGLISH, None)
    for mention in (mention for entity in document.entities for mention in entity.mentions):
        words, tag = reading.words_of(mention), tags[document.head_of(mention)]
        if [word.lower for word in words] == ["her"]:
            is_possessive = her_is_possessive(reading.words, words[0].index)
            yield "her", None if is_possessive is None else is_possessive == (tag == "PRP$")
        elif words and not ENGLISH.is_pronominal(words):
            names = list(ENGLISH.names(words, reading.text))
            if tag.startswith("VB"):
                yield "verb", not names
            elif tag.startswith("NN") and "and" not in (word.lower for word in words):
                is_decided = names and (PLURAL not in names[-1].genders or len(names[-1].genders) == 1)
                yield "number", (PLURAL in names[-1].genders) == tag.endswith("S") if is_decided else None


def test_the_rules_decide_most_cases_and_seldom_wrongly(shared_data):
    counts = Counter(each for d in read(shared_data / "coref/ontogum/dev.conllu.gz") for each in decisions(d))
    for kind, most_wrong in {"her": 0.05, "verb": 0.05, "number": 0.015}.items():
        right, wrong, undecided = (counts[kind, outcome] for outcome in (True, False, None))
        assert wrong <= most_wrong * right and undecided < right / 3, (kind, right, wrong, undecided)

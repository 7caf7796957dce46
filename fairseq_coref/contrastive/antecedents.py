"""The antecedents in a contrastive set's windows: resolved, gold or shuffled, and whether the right one was found."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tqdm import tqdm

from fairseq_coref.augment import Passage, Resolving, TextMention
from fairseq_coref.augment.resolution import Resolver, resolve_windows
from fairseq_coref.contrastive.sets import ContrastiveExample
from fairseq_coref.languages import Language

_SHUFFLING_SEED = 1


def window_of(example: ContrastiveExample, context: int | None = None) -> Passage:
    """The example's sentence and at most `context` before it, with the set's own clusters."""
    clusters = [
        [TextMention(number, start, end, (head[0], head[1]) if head else None) for number, start, end, *head in each]
        for each in example.clusters or ()
    ]
    earlier = len(example.source_context)
    whole = Passage([*example.source_context, example.source], clusters)
    return next(whole.windows(earlier if context is None else context, first_sentence=earlier))


def with_window(example: ContrastiveExample, window: Passage) -> ContrastiveExample:
    """The example with the clusters of its whole window."""
    clusters = [[(*each[:3], *(each.head_chars or ())) for each in cluster] for cluster in window.clusters or ()]
    return replace(example, clusters=clusters)


def resolved(windows: Sequence[Passage], resolver: Resolver, language: str, resolving: Resolving) -> list[Passage]:
    found = resolve_windows(windows, resolver, language, resolving)
    return list(tqdm(found, "resolving", len(windows), unit=" examples", mininterval=1, delay=2))


def with_gold(example: ContrastiveExample, window: Passage) -> Passage:
    """One cluster, of the stated antecedent and the pronoun; none if the antecedent is not in the window."""
    antecedent = _gold_antecedent(example, window)
    pronouns = [
        each for each in _pronouns(example, window) if antecedent and each[:2] >= (antecedent[0], antecedent[2])
    ]
    return Passage(window.sentences, [[antecedent, *pronouns]] if antecedent and pronouns else [])


def tagged(example: ContrastiveExample, window: Passage) -> ContrastiveExample:
    """If the set states the antecedent, add whether a mention in the pronoun's cluster holds its head word."""
    if example.antecedent is None:
        return example
    antecedent, pronouns = _gold_antecedent(example, window), {each[:3] for each in _pronouns(example, window)}
    outcome = "not in the window"
    if antecedent:
        start, end = antecedent.head_chars or antecedent[1:3]
        clusters = (cluster for cluster in window.clusters or () if any(each[:3] in pronouns for each in cluster))
        is_found = any(
            each.sentence == antecedent.sentence and each.start_char <= start and end <= each.end_char
            for cluster in clusters
            for each in cluster
        )
        outcome = "found" if is_found else "missed"
    return replace(example, tags={**example.tags, "antecedent": outcome})


def shuffled(windows: Sequence[Passage], language: Language) -> list[Passage]:
    """Each antecedent in an earlier sentence gives way to another example's, in the text and in the clusters."""
    places = [(number, each) for number, window in enumerate(windows) for each in _earlier_nouns(window, language)]
    order = random.Random(_SHUFFLING_SEED).sample(places, len(places))
    donors = dict(zip(order, order[1:] + order[:1], strict=True))
    result = list(windows)
    for number, mention in reversed(places):  # from the end, so that the offsets of those to come still hold
        donor, donated = donors[number, mention]
        result[number] = _exchange(result[number], mention, windows[donor], donated)
    return result


def _earlier_nouns(window: Passage, language: Language) -> Iterator[TextMention]:
    """The mentions, other than pronouns, to which the last sentence refers back. In text order, and never nested."""
    last = len(window.sentences) - 1
    clusters = (cluster for cluster in window.clusters or () if any(each.sentence == last for each in cluster))
    nouns = [each for cluster in clusters for each in cluster if each.sentence < last]
    reached = (0, 0)
    for noun in sorted(nouns, key=lambda each: (each.sentence, each.start_char, -each.end_char)):
        if noun[:2] >= reached and not language.is_pronoun(window.text_of(noun)):
            reached = noun.sentence, noun.end_char
            yield noun


def _exchange(window: Passage, old: TextMention, donor: Passage, donated: TextMention) -> Passage:
    """Other mentions that overlap the old one are dropped."""
    text, sentence = donor.text_of(donated), window.sentences[old.sentence]
    sentences = list(window.sentences)
    sentences[old.sentence] = sentence[: old.start_char] + text + sentence[old.end_char :]
    moved = {old: _shifted(donated, old.start_char - donated.start_char)._replace(sentence=old.sentence)}
    for each in (mention for cluster in window.clusters or () for mention in cluster):
        if each.sentence != old.sentence or each.end_char <= old.start_char:
            moved[each] = each
        elif each.start_char >= old.end_char:
            moved[each] = _shifted(each, len(text) - (old.end_char - old.start_char))
    vectors = {
        new[:3]: donor.vectors[donated[:3]] if each == old else window.vectors[each[:3]]
        for each, new in moved.items()
        if window.vectors
    }
    clusters = [[moved[each] for each in cluster if each in moved] for cluster in window.clusters or ()]
    return Passage(sentences, clusters, vectors)


def _shifted(mention: TextMention, by: int) -> TextMention:
    head = mention.head_chars and (mention.head_chars[0] + by, mention.head_chars[1] + by)
    return TextMention(mention.sentence, mention.start_char + by, mention.end_char + by, head)


def _gold_antecedent(example: ContrastiveExample, window: Passage) -> TextMention | None:
    """The phrase in its sentence, however it was tokenised; failing that, its head word."""
    stated = example.antecedent
    if stated is None or not 0 <= stated.distance < len(window.sentences):
        return None
    sentence = len(window.sentences) - 1 - stated.distance
    text = window.sentences[sentence]
    phrase = _pattern(stated.phrase).search(text) or _pattern(stated.head).search(text)
    if phrase is None:
        return None
    head = _pattern(stated.head).search(text, *phrase.span())
    return TextMention(sentence, *phrase.span(), head.span() if head else None)


def _pronouns(example: ContrastiveExample, window: Passage) -> list[TextMention]:
    """Every occurrence, since a set does not say which one it tests."""
    if example.antecedent is None:
        return []
    matches = _pattern(example.antecedent.pronoun).finditer(window.sentences[-1])
    return [TextMention(len(window.sentences) - 1, *match.span()) for match in matches]


def _pattern(phrase: str) -> re.Pattern[str]:
    words = r"\s*".join(map(re.escape, phrase.split()))
    return re.compile(rf"(?<!\w){words}(?!\w)", re.IGNORECASE)

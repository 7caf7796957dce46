"""The words that `AnnotationOptions.drop_pronouns` leaves out."""

_ENGLISH = """
    i me my mine myself we us our ours ourselves 's you your yours yourself yourselves he him his himself she her hers
    herself it its itself they them their theirs themselves this that these those who whom whose which
"""
_GERMAN = "ich mich mir du dich dir er ihn ihm sie es wir uns euch ihnen sich der die das dem den dessen deren denen"
_GERMAN_POSSESSIVES = [
    stem + ending
    for stem in ("mein", "dein", "sein", "ihr", "unser", "euer", "eur")
    for ending in ("", "e", "em", "en", "er", "es")
]
_PRONOUNS = frozenset([*_ENGLISH.split(), *_GERMAN.split(), *_GERMAN_POSSESSIVES])


def is_pronoun(text: str) -> bool:
    """Whether a mention is a lone English or German pronoun."""
    return text.lower() in _PRONOUNS

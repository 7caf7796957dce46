"""French. Rewriting replaces subjects and "eux": clitics and possessives would need more grammar."""

from fairseq_coref.languages.base import Language, Words, word_set


def _words(text: str) -> Words:
    """With either apostrophe."""
    return word_set(text) | word_set(text.replace("'", "’"))


_ARTICLES = _words("le la l' les")
_POSSESSIVES = _words("mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs")

FRENCH = Language(
    code="fr",
    common_words=_words("le les et est une des du elle dans pas qui pour au je sur"),
    replaceable=_words("il elle ils elles eux"),
    other_personal=_POSSESSIVES
    | _words(
        """je j' me m' moi tu te t' toi nous vous on lui se s' soi moi-même toi-même lui-même elle-même soi-même
        nous-mêmes vous-même vous-mêmes eux-mêmes elles-mêmes"""
    ),
    other_pronouns=_ARTICLES
    | _words(
        """y en ce c' ça cela ceci celui celle ceux celles celui-ci celle-ci ceux-ci celles-ci celui-là celle-là
        ceux-là celles-là qui que qu' quoi dont lequel laquelle lesquels lesquelles auquel auxquels auxquelles duquel
        desquels desquelles mien mienne miens miennes tien tienne tiens tiennes sien sienne siens siennes nôtre nôtres
        vôtre vôtres -je -tu -il -elle -on -nous -vous -ils -elles -t-il -t-elle -t-on -moi -toi -le -la -les -lui"""
    ),
    pro_adverbs=_words("où là ici"),
    shared_pronouns=_words("le la l' les me m' te t' se s' tu lui on ma mon ta ton sa son nos vos qui que en y ce"),
    first_person=_words("je j' moi"),
    maybe_first_person=_words("me m' mon ma mes"),
    determiners=_ARTICLES | _POSSESSIVES | _words("un une des du au aux ce cet cette ces chaque plusieurs quelques"),
    and_word="et",
    or_word="ou",
)

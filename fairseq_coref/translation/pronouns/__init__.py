"""Right pronouns from a translator that reads one sentence at a time, with no training.

The resolver says which nouns an "it" may stand for, and the translator which gender it gives each of them. The
pronoun that agrees gets a bonus, and replaces the translator's own where that outweighs the translator's preference.
"""

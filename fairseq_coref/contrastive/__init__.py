"""Test sets for pronoun translation: reading them, putting them to a model, and the report."""

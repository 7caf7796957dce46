"""Finding words and sentences in any language, with no model to download."""

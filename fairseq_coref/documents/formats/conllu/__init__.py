"""CoNLL-U, plain or with CorefUD's entities."""

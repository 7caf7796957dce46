"""Registers `--task coref_translation` with its models."""

"""Registers `--task coref` with its models and criterions."""

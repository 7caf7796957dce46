"""Registers `--task coref` with its models and criterions."""

from fairseq_coref.plugin.coref import criterion, model, optimization, task

__all__ = ["criterion", "model", "optimization", "task"]

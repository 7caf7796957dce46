"""Registers `--task coref` with its models and criterions."""

from fairseq_coref.plugin.coref import adversarial, criterion, model, optimizer, schedule, task

__all__ = ["adversarial", "criterion", "model", "optimizer", "schedule", "task"]

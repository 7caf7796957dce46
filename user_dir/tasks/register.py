"""Registers the plugin. Import your own criterions and optimizers below."""

import fairseq_coref.plugin  # noqa: F401

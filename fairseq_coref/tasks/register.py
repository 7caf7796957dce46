"""Registers the plugin, so that the package's own `__init__` can stay light."""

import fairseq_coref.plugin  # noqa: F401

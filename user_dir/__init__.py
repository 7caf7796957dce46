"""A `--user-dir` with all of fairseq_coref in it, and a head of its own. Copy this folder, and change it.

What is imported here also serves to load a model, so it needs no fairseq. Register what does in `tasks/`.
"""

from . import bilinear  # noqa: F401

"""A `--user-dir` with all of fairseq_coref in it. Copy this folder, and import your own registrations below."""

import fairseq_coref.plugin  # noqa: F401

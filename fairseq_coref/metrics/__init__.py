"""Coreference metrics and their significance. Imports neither torch nor fairseq."""

from fairseq_coref.metrics.counting import count
from fairseq_coref.metrics.pairing import in_key_order
from fairseq_coref.metrics.settings import Settings
from fairseq_coref.metrics.tally import METRICS, Score, Tally

__all__ = ["METRICS", "Score", "Settings", "Tally", "count", "in_key_order"]

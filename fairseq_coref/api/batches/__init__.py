"""Jobs over many documents: checked before they start, resumed after a kill, and run here or on Ray Data."""

from fairseq_coref.api.batches.engines import on_ray
from fairseq_coref.api.batches.job import run_job
from fairseq_coref.api.batches.resolving import Resolve
from fairseq_coref.api.batches.rewriting import Rewrite
from fairseq_coref.api.batches.translating import Translate

__all__ = ["Resolve", "Rewrite", "Translate", "on_ray", "run_job"]

"""Coreference metrics and contrastive accuracy. Imports neither torch nor fairseq."""

"""Coreference networks in torch. Never imports fairseq."""

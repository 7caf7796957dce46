"""Clusters for a translator: subword alignment, labels and inline annotation. Never imports torch."""

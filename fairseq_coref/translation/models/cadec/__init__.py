"""The context-aware decoder of Voita et al. 2019: a second pass over a frozen sentence-level model."""

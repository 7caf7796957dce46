"""`coref_s2e`: the start-to-end head of Kirstain et al. 2021, which scores spans and links by bilinear products."""

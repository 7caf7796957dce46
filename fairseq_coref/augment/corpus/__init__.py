"""Parallel text: its raw files, and the prepared folder that is made of them."""

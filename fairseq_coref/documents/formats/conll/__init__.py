"""The CoNLL family: a word a line, with numbered brackets in the last column."""

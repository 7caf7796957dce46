"""`coref_e2e` and `coref_c2f` (thesis 4.1.1 and 4.1.2): word vectors and a BiLSTM in place of a fine-tuned encoder."""

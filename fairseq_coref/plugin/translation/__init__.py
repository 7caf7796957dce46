"""`--task coref_translation`. Its architectures register themselves in `fairseq_coref.translation`."""

"""fairseq imports every module here when it is given `--user-dir fairseq_coref`."""

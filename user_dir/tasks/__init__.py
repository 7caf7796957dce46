"""fairseq imports every module here when it is given this `--user-dir`."""

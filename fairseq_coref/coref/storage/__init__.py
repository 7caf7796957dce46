"""A resolver's files: checkpoints, exported folders and F-coref's folders."""

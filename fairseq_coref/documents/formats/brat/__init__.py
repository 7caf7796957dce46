"""The standoff files of brat: a text in `NAME.txt`, and its annotation in `NAME.ann`."""

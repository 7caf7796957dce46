"""The translators: their spec, storage, data and decoding. It builds on fairseq, but changes nothing in it."""

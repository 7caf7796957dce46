"""A Hugging Face model on CTranslate2: converted once, kept in a cache, and searched as fairseq would."""

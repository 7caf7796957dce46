"""`--arch pretrained_seq2seq`: a Hugging Face encoder-decoder as a fairseq model."""

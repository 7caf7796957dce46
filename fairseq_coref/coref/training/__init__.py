"""What training needs besides fairseq: corpora, epochs, losses, validation scores and a network to start from."""

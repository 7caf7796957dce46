"""What runs a loaded translator: CTranslate2 where the model allows, and else torch with fairseq's search."""

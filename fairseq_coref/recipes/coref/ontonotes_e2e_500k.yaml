# Hetzer 2022, table A.1: the e2e-model on OntoNotes for 500,000 updates, 67.4 F1
defaults: [_self_, _recurrent]
model:
  _name: coref_e2e
  word_vectors: glove.840B.300d.txt,turian.50d.txt
optimization: {lr: [1e-3], max_update: 500000}

# Hetzer 2022, table 4.1: the e2e-model on OntoNotes, 67.2 F1
defaults: [_self_, _recurrent]
model:
  _name: coref_e2e
  word_vectors: glove.840B.300d.txt,turian.50d.txt
optimization: {lr: [1e-3], max_epoch: 150}

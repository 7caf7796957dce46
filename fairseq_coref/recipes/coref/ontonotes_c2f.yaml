# Hetzer 2022, table 4.1: the c2f-model on OntoNotes, 70.9 F1
defaults: [_self_, _recurrent]
model:
  _name: coref_c2f
  word_vectors: glove.840B.300d.txt
  head_vectors: glove_50_300_2.txt
  layer_cache: elmo_cache.hdf5
optimization: {lr: [1e-3], max_epoch: 179}

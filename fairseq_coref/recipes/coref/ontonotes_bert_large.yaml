# Hetzer 2022, table 4.1: BERT-large on OntoNotes, 76.9 F1
defaults: [_self_, _bert]
task: {max_train_segments: 3}
model: {pretrained_encoder: google-bert/bert-large-cased, segment_pieces: 384, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 20}

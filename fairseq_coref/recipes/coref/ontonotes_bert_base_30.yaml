# Hetzer 2022, table 4.1: BERT-base for 30 epochs on OntoNotes, 74.2 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: google-bert/bert-base-cased, segment_pieces: 128, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 30}

# Hetzer 2022, table 4.2: ELECTRA-base on OntoNotes, 77.6 F1
defaults: [_self_, _bert]
task: {max_train_segments: 3}
model: {pretrained_encoder: google/electra-base-discriminator, segment_pieces: 512, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 20}

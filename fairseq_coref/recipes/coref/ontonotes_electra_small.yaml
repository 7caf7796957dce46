# Hetzer 2022, table 4.2: ELECTRA-small on OntoNotes, 71.0 F1
defaults: [_self_, _bert]
task: {max_train_segments: 3}
model: {pretrained_encoder: google/electra-small-discriminator, segment_pieces: 512, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [3e-4], max_epoch: 20}

# Hetzer 2022, table 4.3: ELECTRA-large on OntoNotes, 81.0 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: google/electra-large-discriminator, segment_pieces: 512, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 40}

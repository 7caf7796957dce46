# Hetzer 2022, table 5.1: GELECTRA-large on TüBa-D/Z, 80.08 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: deepset/gelectra-large, segment_pieces: 512, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 40}

# Hetzer 2022, table 5.1: deepset BERT on TüBa-D/Z, 69.27 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: google-bert/bert-base-german-cased, segment_pieces: 512, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 26}

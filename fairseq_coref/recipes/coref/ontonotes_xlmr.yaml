# Hetzer 2022, table 5.2: XLM-R on OntoNotes, 70.9 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: FacebookAI/xlm-roberta-base, segment_pieces: 128, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 20}

# Hetzer 2022, table 4.2: RoBERTa-base on OntoNotes, 76.2 F1
defaults: [_self_, _bert]
task: {max_train_segments: 3}
model: {pretrained_encoder: FacebookAI/roberta-base, segment_pieces: 512, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 20}

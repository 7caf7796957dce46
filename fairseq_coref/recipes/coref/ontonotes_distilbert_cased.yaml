# Hetzer 2022, table 4.2: cased DistilBERT on OntoNotes, 70.9 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: distilbert/distilbert-base-cased, segment_pieces: 128, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 2e-5}
optimization: {lr: [3e-4], max_epoch: 20}

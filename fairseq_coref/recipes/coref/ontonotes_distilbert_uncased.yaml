# Hetzer 2022, table 4.2: uncased DistilBERT on OntoNotes, 71.8 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: distilbert/distilbert-base-uncased, segment_pieces: 128, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 2e-5}
optimization: {lr: [3e-4], max_epoch: 20}

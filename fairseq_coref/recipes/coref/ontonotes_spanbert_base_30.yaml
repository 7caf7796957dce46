# Hetzer 2022, table 4.1: SpanBERT-base for 30 epochs on OntoNotes, 77.6 F1
defaults: [_self_, _bert]
task: {max_train_segments: 3}
model: {pretrained_encoder: SpanBERT/spanbert-base-cased, segment_pieces: 384, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 2e-5}
optimization: {lr: [1e-4], max_epoch: 30}

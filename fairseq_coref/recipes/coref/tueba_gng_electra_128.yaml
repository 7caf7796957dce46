# Hetzer 2022, table 5.5: GNG-ELECTRA with segments of 128 on TüBa-D/Z, 74.47 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: german-nlp-group/electra-base-german-uncased, segment_pieces: 128, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 40}

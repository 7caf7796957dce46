# Hetzer 2022, table 5.3: GNG-ELECTRA with segments of 512 on DIRNDL, 57.79 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
model: {pretrained_encoder: german-nlp-group/electra-base-german-uncased, segment_pieces: 512, refinements: 1}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 200}

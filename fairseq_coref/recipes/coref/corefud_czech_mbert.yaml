# Pražák et al. 2021, table 4, CorefUD 0.x: multilingual BERT on Czech, 64.4 F1 without singletons
defaults: [_self_, _bert]
task: {max_train_segments: 11, hold_out: 0.1}
model: {pretrained_encoder: google-bert/bert-base-multilingual-cased, segment_pieces: 512, zeros: read, discontinuous: cut}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_update: 100000}
checkpoint: {patience: 3}
dataset:
  train_subset: CorefUD_Czech-PDT/cs_pdt-corefud-train.conllu

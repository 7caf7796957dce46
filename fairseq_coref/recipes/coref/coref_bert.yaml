# The defaults that fairseq-train has for --task coref. Give task.data and model.pretrained_encoder.
hydra:
  job:
    chdir: false
  output_subdir: null
common:
  user_dir: fairseq_coref
task:
  _name: coref
  data: ???
model:
  _name: coref_bert
  pretrained_encoder: ""
criterion:
  _name: span_ranking
optimizer:
  _name: coref_adam
lr_scheduler:
  _name: coref_linear
optimization:
  lr: [3e-4]
  clip_norm: 1.0
dataset:
  max_tokens: 1024
  num_workers: 0
checkpoint:
  best_checkpoint_metric: conll_f1

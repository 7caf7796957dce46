# Hetzer 2022, table 6.1: CADec
task:
  _name: coref_translation
  data: ???
model:
  _name: cadec
  base_checkpoint: ???  # from the recipe base
  cadec_layers: 6
  cadec_init: random
optimization: {lr: [3.5e-4], max_update: 130000, update_freq: [4]}  # 16k tokens an update on one GPU
dataset: {max_tokens: 4096}
criterion: {_name: label_smoothed_cross_entropy, label_smoothing: 0.1}
optimizer: {_name: adam, adam_betas: "(0.9, 0.998)"}
lr_scheduler: {_name: inverse_sqrt, warmup_updates: 16000}
common: {user_dir: fairseq_coref, fp16: true}
hydra: {job: {chdir: false}, output_subdir: null}

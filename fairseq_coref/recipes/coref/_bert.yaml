# What the papers' recipes for coref_bert share. Hydra reads it after the recipe, so a recipe cannot change these keys.
hydra: {job: {chdir: false}, output_subdir: null}
common: {user_dir: fairseq_coref}
task:
  _name: coref
  data: ???
model:
  _name: coref_bert
  max_span_words: 30
  spans_per_word: 0.4
  max_antecedents: 50
  scorer_dim: 3000
  scorer_layers: 1
  feature_dim: 20
  dropout: 0.3
criterion: {mention_loss_weight: 0}
optimizer: {_name: coref_adam, encoder_weight_decay: 0.01}
lr_scheduler: {_name: coref_linear, warmup_share: 0.1}
optimization: {clip_norm: 1.0}
dataset: {batch_size: 1, num_workers: 0}
checkpoint:
  save_dir: checkpoints/${hydra:job.config_name}
  best_checkpoint_metric: conll_f1
  no_epoch_checkpoints: true

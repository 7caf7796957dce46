# What the recipes for coref_e2e and coref_c2f share. Their sizes and dropouts are the architectures' defaults.
# Hydra reads this after the recipe, so a recipe cannot change these keys.
hydra: {job: {chdir: false}, output_subdir: null}
common: {user_dir: fairseq_coref}
task:
  _name: coref
  data: ???
  max_train_segments: 50  # sentences
model: {scorer_dim: 150}
criterion: {_name: span_ranking, mention_loss_weight: 0}
optimizer: {_name: coref_adam}
lr_scheduler: {_name: step, lr_decay: 0.999, lr_deacy_period: 100}  # fairseq's spelling
optimization: {clip_norm: 5.0}
dataset: {batch_size: 1, num_workers: 0}
checkpoint:
  save_dir: checkpoints/${hydra:job.config_name}
  best_checkpoint_metric: conll_f1
  no_epoch_checkpoints: true

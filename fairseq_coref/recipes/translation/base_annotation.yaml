# Hetzer 2022, table 6.1: base-model + Text-level Annotation
task:
  _name: coref_translation
  data: ???
  annotate: true
model:
  _name: transformer_coref
  encoder_layers: 6
  decoder_layers: 6
  encoder_embed_dim: 512
  decoder_embed_dim: 512
  encoder_ffn_embed_dim: 2048
  decoder_ffn_embed_dim: 2048
  encoder_attention_heads: 8
  decoder_attention_heads: 8
  dropout: 0.1
  attention_dropout: 0.1
  activation_dropout: 0.1
optimization: {lr: [1.4e-3], max_update: 150000, update_freq: [4]}  # 16k tokens an update on one GPU
dataset: {max_tokens: 4096}
criterion: {_name: label_smoothed_cross_entropy, label_smoothing: 0.1}
optimizer: {_name: adam, adam_betas: "(0.9, 0.998)"}
lr_scheduler: {_name: inverse_sqrt, warmup_updates: 16000}
common: {user_dir: fairseq_coref, fp16: true}
hydra: {job: {chdir: false}, output_subdir: null}

# Hetzer 2022, table 5.5: ontonotes_mbert fine-tuned on TüBa-D/Z for 5 epochs, 74.83 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_epoch: 5}
checkpoint: {finetune_from_model: checkpoints/ontonotes_mbert/checkpoint_best.pt}

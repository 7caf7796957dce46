# Hetzer 2022, table 5.3: ontonotes_mbert fine-tuned on DIRNDL for 1 epoch, 65.59 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-5], max_epoch: 1}
checkpoint: {finetune_from_model: checkpoints/ontonotes_mbert/checkpoint_best.pt}

# Hetzer 2022, table 5.3: ontonotes_mbert fine-tuned on DIRNDL for 10 epochs, 68.03 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [1e-4], max_epoch: 10}
checkpoint: {finetune_from_model: checkpoints/ontonotes_mbert/checkpoint_best.pt}

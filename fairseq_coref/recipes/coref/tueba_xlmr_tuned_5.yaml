# Hetzer 2022, table 5.5: ontonotes_xlmr fine-tuned on TüBa-D/Z for 5 epochs, 71.41 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 9e-6}
optimization: {lr: [2e-5], max_epoch: 5}
checkpoint: {finetune_from_model: checkpoints/ontonotes_xlmr/checkpoint_best.pt}

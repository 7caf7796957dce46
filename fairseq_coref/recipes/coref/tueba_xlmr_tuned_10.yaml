# Hetzer 2022, table 5.5: ontonotes_xlmr fine-tuned on TüBa-D/Z for 10 epochs, 71.38 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-6], max_epoch: 10}
checkpoint: {finetune_from_model: checkpoints/ontonotes_xlmr/checkpoint_best.pt}

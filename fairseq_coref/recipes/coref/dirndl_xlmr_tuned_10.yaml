# Hetzer 2022, table 5.3: ontonotes_xlmr fine-tuned on DIRNDL for 10 epochs, 65.98 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-6}
optimization: {lr: [2e-5], max_epoch: 10}
checkpoint: {finetune_from_model: checkpoints/ontonotes_xlmr/checkpoint_best.pt}

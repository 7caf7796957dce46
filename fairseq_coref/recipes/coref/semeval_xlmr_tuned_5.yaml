# Hetzer 2022, table 5.4: ontonotes_xlmr fine-tuned on SemEval-2010 for 5 epochs, 65.45 F1
defaults: [_self_, _bert]
task: {max_train_segments: 11}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 2e-5}
optimization: {lr: [2e-5], max_epoch: 5}
checkpoint: {finetune_from_model: checkpoints/ontonotes_xlmr/checkpoint_best.pt}

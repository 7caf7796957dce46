# Hetzer 2022, table 5.6: multilingual BERT with the adversary, 73.14 F1 on OntoNotes and 54.67 on TüBa-D/Z
defaults: [_self_, _bert]
task: {max_train_segments: 11, target_text: tueba-train.conll}
model: {pretrained_encoder: google-bert/bert-base-multilingual-cased, segment_pieces: 128, refinements: 1}
optimizer: {encoder_lr: 1e-5, discriminator_lr: 2e-4, generator_lr: 3e-7}
optimization: {lr: [2e-4], max_epoch: 20}
criterion: {_name: adversarial_span_ranking}

# Pražák et al. 2021, table 4, CorefUD 0.x: multilingual BERT on all six languages joined, 61.4 F1 on German without singletons
defaults: [_self_, _bert]
task: {max_train_segments: 11, hold_out: 0.1}
model: {pretrained_encoder: google-bert/bert-base-multilingual-cased, segment_pieces: 512, zeros: read, discontinuous: cut}
criterion: {_name: span_ranking}
optimizer: {encoder_lr: 1e-5}
optimization: {lr: [2e-4], max_update: 100000}
checkpoint: {patience: 3}
dataset:
  train_subset: "CorefUD_Czech-PDT/cs_pdt-corefud-train.conllu,\
    CorefUD_Russian-RuCor/ru_rucor-corefud-train.conllu,\
    CorefUD_Polish-PCC/pl_pcc-corefud-train.conllu,\
    CorefUD_German-PotsdamCC/de_potsdamcc-corefud-train.conllu,\
    CorefUD_Spanish-AnCora/es_ancora-corefud-train.conllu,\
    CorefUD_Catalan-AnCora/ca_ancora-corefud-train.conllu"

# The thesis's adversary, sized for two CPU cores. make_data.py writes the files that are named here.
seeds: [1, 2, 3]
flags: >-
  --pretrained-encoder google-bert/bert-base-multilingual-cased --encoder-layers 8 --lora-rank 32 --lora-layers 5
  --standardize --segment-pieces 128 --max-train-segments 4 --max-segment-distance 3 --batch-size 1
  --spans-per-word 0.25 --max-antecedents 30 --nearest-antecedents 10 --guided-antecedents --link-dim 256
  --encoder-dropout 0 --dropout 0.2 --mention-loss-weight 0.3 --muon --lr 5e-4 --encoder-lr 1.5e-4 --warmup-share 0.05
  --train-subset en-train --valid-subset en-dev --max-epoch 8 --validate-interval 2 --save-interval 2 --log-interval 60
evaluate: --singletons drop
tests:
  German: de-test.conll
  French: fr-test.jsonl
  English: en-test.conll

settings:
  control: {}
  adversarial:
    control: control
    flags: >-
      --criterion adversarial_span_ranking --target-text de-raw.txt,fr-raw.jsonl --adversary-segments 1
      --discriminator-lr 1e-2 --generator-lr 6e-6

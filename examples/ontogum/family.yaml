# Every architecture on OntoGUM, for two epochs each: sized so that a CPU trains all of them in an hour. See family.sh.
flags: >-
  --train-subset train.conll2012.gz --valid-subset dev.conll2012.gz --spans-per-word 0.25 --batch-size 1 --lr 1e-3
  --max-epoch 2 --validate-interval 2 --save-interval 2
tests: {OntoGUM: test.conll2012.gz}

settings:
  e2e:
    flags: --arch coref_e2e --word-vectors window10.txt,window2.txt --max-antecedents 100 --lr 2e-3
  c2f:
    flags: >-
      --arch coref_c2f --word-vectors window10.txt --head-vectors window2.txt --max-antecedents 40 --lr 2e-3
      --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2
  s2e-L6-256:
    flags: >-
      --arch coref_s2e --scorer-dim 512 --dropout 0.1
      --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --segment-pieces 256
      --freeze-embeddings --encoder-attention-dropout 0 --encoder-lr 2e-4
  bert-L6-128:
    flags: >-
      --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --segment-pieces 128 --max-train-segments 22
      --freeze-embeddings --encoder-attention-dropout 0 --encoder-lr 2e-4 --max-antecedents 40
  bert-L6-256:
    flags: >-
      --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --segment-pieces 256
      --freeze-embeddings --encoder-attention-dropout 0 --encoder-lr 2e-4 --max-antecedents 40
  bert-L12-256:
    flags: >-
      --pretrained-encoder sentence-transformers/all-MiniLM-L12-v2 --segment-pieces 256
      --freeze-embeddings --encoder-attention-dropout 0 --encoder-lr 2e-4 --max-antecedents 40

#!/usr/bin/env bash
# Trains the ready model `en-fast`, and leaves OUT/checkpoint_last.pt. Run it again to resume.
#   usage: train.sh TEXTS OUT [more flags for fairseq-train]      (TEXTS is what make_texts.py writes)
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 TEXTS OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"

fairseq-train "$1" --save-dir "$2" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert --teacher en \
    --train-subset ontogum,gap,winobias,tne,litbank,masc,novels,speeches,wikipedia --valid-subset dev \
    --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --encoder-layers 4 --freeze-embeddings --mark-capitals \
    --segment-pieces 256 --max-train-segments 6 --max-segment-distance 4 --link-dim 256 --scorer-dim 160 \
    --spans-per-word 0.3 --max-antecedents 32 --nearest-antecedents 8 --guided-antecedents --word-match \
    --vector-loss-weight 0.5 --encoder-dropout 0 --dropout 0 \
    --muon --encoder-lr 4e-4 --lr 1e-3 --warmup-share 0.02 --max-tokens 3072 --max-epoch 4 \
    --save-interval-updates 350 --keep-interval-updates 1 --log-format simple --log-interval 50 $(bf16_flag) "${@:3}"

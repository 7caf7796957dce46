#!/usr/bin/env bash
# Trains the ready model `multilingual`, and leaves OUT/checkpoint_last.pt. Run it again to resume.
#   usage: train.sh CORPORA OUT [more flags for fairseq-train]      (CORPORA is what make_data.py writes)
# The shipped weights were trained with --int8-frozen, which takes half the time on a CPU that has VNNI and no bf16.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 CORPORA OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"

fairseq-train "$1" --save-dir "$2" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert \
    --train-subset ontogum,gum,litbank,gap,es,ru,fr,de --valid-subset en_dev,de_dev,es_dev,fr_dev,ru_dev \
    --guidelines gum,litbank --partly-marked gap --corpus-shares gum=0.25,litbank=0.1,gap=0.08,es=1.5,ru=2,de=0.12 \
    --pretrained-encoder FacebookAI/xlm-roberta-base --lora-rank 32 --lora-layers 8 --natural-spacing --standardize \
    --segment-pieces 512 --max-train-segments 3 --max-segment-distance 2 \
    --spans-per-word 0.3 --max-antecedents 32 --nearest-antecedents 12 --guided-antecedents --word-match \
    --head-loss-weight 0.3 --type-loss-weight 0.3 --encoder-dropout 0 --dropout 0.2 \
    --muon --encoder-lr 1.2e-4 --lr 5e-4 --warmup-share 0.03 --max-tokens 640 --max-epoch 6 \
    --log-format simple --log-interval 20 "${@:3}"

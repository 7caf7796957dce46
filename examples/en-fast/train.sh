#!/usr/bin/env bash
# Trains the ready model `en-fast`, and leaves OUT/narrow/checkpoint_last.pt. Run it again to resume.
#   usage: train.sh TEXTS OUT [more flags for fairseq-train]      (TEXTS is what make_texts.py writes)
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 TEXTS OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"

texts=$1 out=$2 more=("${@:3}")

stage() {
    [[ ! -e "$out/$1.done" ]] || return 0
    fairseq-train "$texts" --save-dir "$out/$1" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert \
        --teacher en --valid-subset dev --freeze-embeddings --vector-loss-weight 0.5 --muon --max-tokens 3072 \
        --max-train-segments 6 --max-epoch 4 --save-interval-updates 350 --keep-interval-updates 1 \
        --log-format simple --log-interval 50 $(bf16_flag) "${@:2}" "${more[@]}"
    touch "$out/$1.done"
}

stage whole --train-subset ontogum,gap,winobias,tne,litbank,masc,novels,speeches,wikipedia \
    --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --encoder-layers 4 --mark-capitals \
    --segment-pieces 256 --max-segment-distance 4 --link-dim 256 --scorer-dim 160 \
    --spans-per-word 0.3 --max-antecedents 32 --nearest-antecedents 8 --guided-antecedents --word-match \
    --encoder-dropout 0 --dropout 0 --encoder-lr 4e-4 --lr 1e-3 --warmup-share 0.02

[[ -e "$out/halved.done" ]] ||
    python "$ROOT/examples/en-fast/narrow.py" "$out/whole/checkpoint_last.pt" "$texts/passages.jsonl" "$out/halved"
touch "$out/halved.done"

stage narrow --train-subset passages,ontogum,gap,winobias,litbank,wikipedia,novels --finetune-from-model "$out/halved" \
    --encoder-lr 2.5e-4 --lr 6e-4 --warmup-share 0.03

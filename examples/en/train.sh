#!/usr/bin/env bash
# Trains the ready model `en`, and leaves it in OUT/blended, not yet calibrated. Run it again to resume.
#   usage: train.sh CORPORA OUT [more flags for fairseq-train]      (CORPORA is what make_data.py writes)
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 CORPORA OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
corpora=$1 out=$2 more=("${@:3}")
public=ontogum,gum,litbank,tne,craft,gap,winobias

until_epoch() {
    [[ ! -e "$out/$run/epoch$1.done" ]] || return 0
    fairseq-train "$corpora" --save-dir "$out/$run" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert \
        --train-subset $public --valid-subset dev \
        --guidelines gum,litbank,tne,craft --partly-marked tne,gap,winobias \
        --corpus-shares litbank=0.38,tne=0.045,craft=0.1,gap=0.333,winobias=0.25 \
        --pretrained-encoder FacebookAI/roberta-base --lora-rank 32 --lora-layers 8 --natural-spacing --standardize \
        --segment-pieces 512 --max-train-segments 3 --max-segment-distance 2 \
        --spans-per-word 0.3 --max-antecedents 32 --word-match --head-loss-weight 0.3 --type-loss-weight 0.3 \
        --encoder-dropout 0.05 --encoder-attention-dropout 0 --dropout 0.2 \
        --encoder-lr 1.2e-4 --lr 5e-4 --warmup-share 0.04 --max-tokens 640 \
        --log-format simple --log-interval 20 --max-epoch "$@" "${more[@]}"
    touch "$out/$run/epoch$1.done"
}

# blend NAME MODEL WEIGHT...: paths are within OUT.
blend() {
    [[ -e "$out/$1.done" ]] || (cd "$out" && python "$ROOT/examples/en/blend.py" "$@" && touch "$1.done")
}

# These stages repeat the shipped weights. For a new model, give the `late` flags from the start.
run=corpora
until_epoch 3 --total-num-update 1653
until_epoch 4 --total-num-update 2478
until_epoch 5 --total-num-update 2478 --muon
late=(--muon --max-antecedents 40 --nearest-antecedents 12 --guided-antecedents
    --corpus-shares litbank=0.25,tne=0.025,craft=0.05,gap=0.2,winobias=0.2)
until_epoch 7 --total-num-update 2664 "${late[@]}"
until_epoch 8 --total-num-update 2340 "${late[@]}"
until_epoch 9 "${late[@]}"

# A new run from those weights, mostly on the passages with marked pronouns.
few=tne=0.01,craft=0.03,gap=0.1,winobias=0.1 last=checkpoint_last.pt
late+=(--int8-frozen --encoder-lr 1.3e-4 --warmup-share 0.03 --max-tokens 1100)
run=pronouns until_epoch 2 "${late[@]}" --finetune-from-model "$out/corpora/$last" \
    --train-subset $public,passages --some-entities passages --corpus-shares litbank=0.15,$few
blend first corpora/$last 0.4 pronouns/$last 0.6

# The long passages; the shipped weights saw four fifths of the written ones. The last two runs may go side by side.
run=masc until_epoch 1 "${late[@]}" --finetune-from-model "$out/first" --total-num-update 100000 --warmup-share 0.0002 \
    --train-subset $public,long_masc --some-entities long_masc --corpus-shares ontogum=0.5,gum=0.5,litbank=0.1,$few
passages=passages,long_masc,long_written
on_all() {
    run=seed$1 until_epoch 1 "${late[@]}" --seed "$1" --finetune-from-model "$out/masc/$last" \
        --train-subset $public,$passages --some-entities $passages --corpus-shares "litbank=0.1,$few,$2"
}
on_all 2 passages=0.5,long_masc=0.7
on_all 3 passages=0.3,long_masc=0.5
blend blended first 0.3 seed2/$last 0.35 seed3/$last 0.35

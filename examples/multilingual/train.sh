#!/usr/bin/env bash
# Trains the ready model `multilingual`, and leaves a checkpoint_last.pt in OUT/fifth and OUT/sixth. It resumes.
#   usage: train.sh CORPORA OUT [more flags for fairseq-train]      (CORPORA is what make_data.py writes)
# The shipped weights had --int8-frozen, which is the faster way on a CPU with VNNI instructions and no bf16.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 CORPORA OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
corpora=$1 out=$2 more=("${@:3}")

stage() {
    [[ ! -e "$out/$1.done" ]] || return 0
    fairseq-train "$corpora" --save-dir "$out/$1" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert \
        --train-subset "ontogum,gum,litbank,gap,es,ru,fr,$2" --valid-subset en_dev,de_dev,es_dev,fr_dev,ru_dev \
        --guidelines gum,litbank --partly-marked gap --corpus-shares "gum=0.25,litbank=0.1,gap=0.08,es=1.5,ru=2,$2=0.12" \
        --pretrained-encoder FacebookAI/xlm-roberta-base --lora-rank 32 --lora-layers 8 --natural-spacing --standardize \
        --segment-pieces 512 --max-train-segments 3 --max-segment-distance 2 \
        --spans-per-word 0.3 --max-antecedents 32 --nearest-antecedents 12 --guided-antecedents --word-match \
        --head-loss-weight 0.3 --type-loss-weight 0.3 --encoder-dropout 0 --dropout 0.2 --muon --max-tokens 640 \
        --log-format simple --log-interval 20 "${@:3}" "${more[@]}"
    touch "$out/$1.done"
}

# These stages repeat the shipped weights. For a new model, one stage can take the place of the first two.
stage first de_as_marked --max-epoch 2 --total-num-update 2236 --encoder-lr 1.2e-4 --lr 5e-4 --warmup-share 0.03
stage second de --max-epoch 3 --finetune-from-model "$out/first/checkpoint_last.pt" --seed 2 \
    --encoder-lr 9e-5 --lr 3.75e-4 --warmup-share 0.015

# Present-day German and the English passages, beside samples of the rest.
subsets=ontogum,gum,litbank,gap,es,ru,fr,de,de_modern
stage third de --max-epoch 3 --finetune-from-model "$out/second/checkpoint_last.pt" --seed 3 \
    --train-subset $subsets,passages --some-entities passages --encoder-lr 9e-5 --lr 3.75e-4 --warmup-share 0.03 \
    --corpus-shares ontogum=0.3,gum=0.08,litbank=0.03,gap=0.03,fr=0.7,de=0.02,passages=0.1
stage fourth de --max-epoch 1 --finetune-from-model "$out/third/checkpoint_last.pt" --seed 4 \
    --train-subset $subsets,de_more,passages --some-entities passages --encoder-lr 6e-5 --lr 2.5e-4 --warmup-share 0.03 \
    --corpus-shares ontogum=0.2,gum=0.04,litbank=0.02,gap=0.02,fr=0.5,ru=0.7,de=0.01,de_modern=0.3,passages=0.02

# Very short texts and nine more languages, from a blend of the above.
[[ -d $out/blended ]] ||
    python "$ROOT/examples/en/blend.py" "$out/blended" "$out"/second/checkpoint_last.pt 0.3 "$out"/fourth/checkpoint_last.pt 0.7
stage fifth de --max-epoch 2 --finetune-from-model "$out/blended" --seed 5 --saved-weights mean \
    --train-subset $subsets,de_more,languages,passages --some-entities passages \
    --encoder-lr 8e-5 --lr 3e-4 --warmup-share 0.03 --corpus-shares \
    ontogum=0.15,gum=0.02,litbank=0.01,gap=0.02,es=0.7,fr=0.4,ru=0.7,de=0.005,de_modern=0.2,de_more=0.25,passages=0.02

# Without the fragments, it would find dropped subjects in English.
stage sixth de --max-epoch 1 --finetune-from-model "$out/fifth/checkpoint_last.pt" --seed 6 --saved-weights mean \
    --train-subset ontogum,es,ru,fr,de_modern,de_more,languages,fragments --partly-marked "" \
    --encoder-lr 6e-5 --lr 2.5e-4 --warmup-share 0.03 \
    --corpus-shares ontogum=0.06,es=0.2,fr=0.1,ru=0.2,de_modern=0.25,de_more=0.35,languages=0.15,fragments=4

#!/usr/bin/env bash
# Teaches `en` discontinuous mentions on CRAFT, with its encoder frozen, and scores the test articles.
#   usage: run.sh CRAFT OUT [more flags for fairseq-train]      (such as --int8-frozen, on a CPU with VNNI)
# CRAFT is downloaded, unless that folder is there. Run it again to resume.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 CRAFT OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
craft=$1 out=$2
need_corpus craft "$craft"
mkdir -p "$out"
[[ -d $out/data ]] || python "$ROOT/examples/craft/make_data.py" "$craft" "$out/data"

fairseq-train "$out/data" --save-dir "$out/model" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert \
    --finetune-from-model en --freeze-layers 12 --train-subset craft --disable-validation \
    --encoder-dropout 0 --dropout 0.1 --spans-per-word 0.25 --max-antecedents 24 --nearest-antecedents 4 \
    --muon --lr 5e-4 --warmup-share 0.04 --batch-size 1 --max-tokens 2048 --max-epoch 2 \
    --no-epoch-checkpoints --log-format simple --log-interval 20 "${@:3}" >&2
python "$ROOT/examples/craft/score.py" "$craft" "$out/model/checkpoint_last.pt"

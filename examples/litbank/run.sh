#!/usr/bin/env bash
# What resolving in windows costs: fine-tunes a resolver on LitBank, and scores its test documents whole and in quarters.
#   usage: run.sh CORPUS MODEL OUT
# LitBank is downloaded into CORPUS, unless that folder is there. MODEL is a coref_bert, such as that of
# examples/ontogum/train.sh.
set -euo pipefail
[[ $# -eq 3 ]] || { echo "usage: $0 CORPUS MODEL OUT" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
need_corpus litbank "$1"

fairseq-train "$1" --save-dir "$3" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert \
    --finetune-from-model "$2" --freeze-embeddings --encoder-lr 2e-4 --lr 1e-3 --batch-size 1 --max-epoch 1 \
    $(bf16_flag) --no-epoch-checkpoints --log-format simple >&2
python "$ROOT/examples/litbank/score_windows.py" "$3/checkpoint_best.pt" "$1"/test.*

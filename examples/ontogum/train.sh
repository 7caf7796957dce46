#!/usr/bin/env bash
# Trains a small English resolver on OntoGUM, sized for two CPU cores, and leaves OUT/checkpoint_best.pt.
#   usage: train.sh CORPUS OUT [more flags for fairseq-train]
# OntoGUM is downloaded into CORPUS, unless that folder is there. Run it again to resume.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 CORPUS OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
ontogum_as_conll "$1" "$2/corpus"

fairseq-train "$ONTOGUM" --save-dir "$2" --user-dir "$ROOT/fairseq_coref" \
    --task coref --arch coref_bert --criterion span_ranking \
    --train-subset train.conll2012.gz --valid-subset dev.conll2012.gz \
    --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --freeze-embeddings --encoder-attention-dropout 0 \
    --spans-per-word 0.25 --max-antecedents 40 --word-match \
    --encoder-lr 2e-4 --lr 1e-3 --batch-size 1 --max-epoch 6 $(bf16_flag) \
    --no-epoch-checkpoints --log-format simple "${@:3}"

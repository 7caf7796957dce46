#!/usr/bin/env bash
# Sets everything up, trains a resolver on a few short stories, and resolves a text that it has not seen.
#   usage: quickstart.sh [OUT]      (default: checkpoints/quickstart in the checkout)
set -euo pipefail
"$(dirname "$0")/../scripts/setup.sh"
source "$(dirname "$0")/../scripts/activate.sh"
here="$ROOT/examples/quickstart"
out="${1:-$ROOT/checkpoints/quickstart}"

python "$here/make_corpus.py" "$out/data"

echo "Training for a minute or two; the log is $out/train.log" >&2
fairseq-train "$out/data" --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_bert \
    --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --freeze-embeddings \
    --encoder-lr 2e-4 --lr 1e-3 --max-span-words 8 --scorer-dim 128 --max-tokens 128 --max-epoch 3 \
    --save-dir "$out" --no-epoch-checkpoints --log-format simple >"$out/train.log" 2>&1 ||
    { tail -n 5 "$out/train.log" >&2; exit 1; }

fairseq-coref evaluate "$out/checkpoint_best.pt" "$out/data/dev.conll" --no-progress-bar
echo
fairseq-coref resolve "$out/checkpoint_best.pt" "$here/unseen.txt" --no-progress-bar | python "$here/show_clusters.py"

#!/usr/bin/env bash
# Labels raw text with a large resolver, trains a small coref_s2e on those labels, and leaves OUT/checkpoint_best.pt.
#   usage: [GOLD=CORPUS] run.sh TEACHER TEXT OUT [more flags for fairseq-train]
# TEACHER is any model that `fairseq-coref resolve` takes. TEXT is a folder with a file for each document, or a corpus.
# With GOLD, a folder that has a train and a dev file, the student is then tuned on it. Run it again to resume.
set -euo pipefail
[[ $# -ge 3 ]] || { echo "usage: [GOLD=CORPUS] $0 TEACHER TEXT OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
teacher="$1" text="$2" out="$3"
[[ -z "${GOLD:-}" || -d "$GOLD" ]] || { echo "error: GOLD=$GOLD is no folder" >&2; exit 1; }

labelled="$out/model-labelled"
origin="$text, labelled by $teacher"
if [[ ! -f "$labelled/train.jsonl.gz" ]]; then
    mkdir -p "$labelled"
    echo "$origin" >"$out/origin.txt"
    fairseq-coref resolve "$teacher" "$text" -o "$labelled/train.jsonl.gz"
elif [[ "$(cat "$out/origin.txt")" != "$origin" ]]; then
    echo "error: $out holds $(cat "$out/origin.txt"); name another OUT" >&2
    exit 1
fi

student=(
    --user-dir "$ROOT/fairseq_coref" --task coref --arch coref_s2e --criterion span_ranking
    --pretrained-encoder sentence-transformers/all-MiniLM-L6-v2 --freeze-embeddings --encoder-attention-dropout 0
    --scorer-dim 512 --spans-per-word 0.25 --dropout 0.1 --batch-size 1 --max-epoch 5 $(bf16_flag)
    --no-epoch-checkpoints --log-format simple
)
# Validation is on a tenth of the labelled text, so its F1 is the agreement with the teacher.
fairseq-train "$labelled" "${student[@]}" --save-dir "$out/student" --hold-out 0.1 --encoder-lr 2e-4 --lr 1e-3 "${@:4}"
best="$out/student/checkpoint_best.pt"

if [[ -n "${GOLD:-}" ]]; then
    fairseq-train "$GOLD" "${student[@]}" --save-dir "$out/tuned" --finetune-from-model "$best" \
        --encoder-lr 5e-5 --lr 3e-4 "${@:4}"
    best="$out/tuned/checkpoint_best.pt"
fi
cp "$best" "$out/checkpoint_best.pt.part"
mv "$out/checkpoint_best.pt.part" "$out/checkpoint_best.pt"

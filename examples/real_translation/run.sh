#!/usr/bin/env bash
# Trains a small English-German base, stock fairseq's transformer with the same settings, and a CADec on the base.
# Prints their BLEU and ContraPro accuracy.
#   usage: run.sh DATA OUT [base] [cadec] [stock]      (default: all three)
# It downloads what DATA/mt lacks. Run it again to resume. BASE_UPDATES and CADEC_UPDATES set the trainings' lengths.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DATA OUT [base] [cadec] [stock]" >&2; exit 2; }
HERE="$(cd "$(dirname "$0")" && pwd)"
source "$HERE/../../scripts/activate.sh"
source "$HERE/../corpora.sh"
MT=$1/mt OUT=$2
shift 2
[[ $# -gt 0 ]] || set -- base cadec stock
BASE_UPDATES=${BASE_UPDATES:-2200} CADEC_UPDATES=${CADEC_UPDATES:-600} BF16=$(bf16_flag)
# Keep freed memory: glibc would hand each large tensor back to the kernel, and fault it in again for the next batch.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=1000000000

need_translation_data "$MT" chat-bcontrast chat-wmt24 ted-pronoun-passages
fairseq-coref prepare "$OUT/data" -s en -t de --vocab-size 4000 \
    --train "$MT"/{chat-bcontrast,chat-wmt24,ted-pronoun-passages}/train \
    --valid "$MT/chat-bcontrast/dev" --test "$MT/chat-bcontrast/test" >&2

ALL_BATCHES=(--required-batch-size-multiple 1)  # or stock fairseq drops the last one
OURS=(--user-dir "$ROOT/fairseq_coref" --task coref_translation)
TRAINING=(--criterion label_smoothed_cross_entropy --label-smoothing 0.1 --dropout 0 --max-tokens 1600
    --optimizer adam --adam-betas "(0.9, 0.98)" --clip-norm 1 --lr-scheduler polynomial_decay
    --num-workers 0 --no-epoch-checkpoints --log-format simple "${ALL_BATCHES[@]}")
BASE=(--share-all-embeddings --lr 2e-3 --warmup-updates $((BASE_UPDATES / 12)) --total-num-update "$BASE_UPDATES" --max-update "$BASE_UPDATES")
for side in encoder decoder; do
    BASE+=(--$side-layers 2 --$side-embed-dim 192 --$side-ffn-embed-dim 512 --$side-attention-heads 4 --$side-normalize-before)
done

train() {
    local start=("$OUT/data" --save-dir "$OUT/$1" "${TRAINING[@]}")
    case $1 in
    base) fairseq-train "${start[@]}" "${OURS[@]}" --arch transformer_coref "${BASE[@]}" $BF16 ;;
    stock) python "$HERE/stock_fairseq.py" train $BF16 "${start[@]}" --arch transformer "${BASE[@]}" ;;
    cadec) fairseq-train "${start[@]}" "${OURS[@]}" --arch cadec --base-checkpoint "$OUT/base/checkpoint_last.pt" $BF16 \
        --lr 5e-4 --warmup-updates $((CADEC_UPDATES / 10)) --total-num-update "$CADEC_UPDATES" --max-update "$CADEC_UPDATES" ;;
    *) echo "unknown system: $1" >&2 && exit 2 ;;
    esac
}

translate() {
    local flags=("$OUT/data" --path "$OUT/$1/checkpoint_last.pt" --max-tokens 4000
        --beam 4 --lenpen 1 --max-len-a 1.5 --max-len-b 10 "${ALL_BATCHES[@]}")
    if [[ $1 == stock ]]; then
        python "$HERE/stock_fairseq.py" generate "${flags[@]}" --post-process sentencepiece
    else
        fairseq-generate "${flags[@]}" "${OURS[@]}"
    fi | grep '^D-' | cut -c 3- | sort -n | cut -f 3
}

# once FILE COMMAND...: keeps the command's output, unless an earlier run has.
once() {
    [[ -f $1 ]] && return
    echo "$(date +%T) making $1" >&2
    mkdir -p "$(dirname "$1")"
    { time "${@:2}" >"$1.part" 2>"$1.stderr"; } 2>"$1.time" || { tail "$1.stderr" >&2 && exit 1; }
    mv "$1.part" "$1"
}

for system in "$@"; do
    once "$OUT/$system/train.log" train "$system"
    once "$OUT/$system/test.de" translate "$system"
    once "$OUT/$system/contrapro.json" fairseq-coref contrapro "${CONTRAPRO[@]}" --context 1 \
        --checkpoint "$OUT/$system/checkpoint_last.pt" --data "$OUT/data" -o "$OUT/$system/contrapro.scores" --json
done

printf '%-8s%7s%11s\n' system BLEU ContraPro
for system in "$@"; do
    printf '%-8s%7s%11s\n' "$system" \
        "$(sacrebleu "$MT/chat-bcontrast/test.de" -i "$OUT/$system/test.de" -b -w 2)" \
        "$(python -c 'import json, sys; r = json.load(sys.stdin); print(round(100 * r["correct"] / r["total"], 2))' \
            <"$OUT/$system/contrapro.json")"
done

#!/usr/bin/env bash
# Gives t5-small coreference, and measures the gain on ContraPro. docs/results.md has the results.
#   usage: run.sh DATA OUT [--resolver MODEL] [--all | ROW...]
# DATA holds mt/, and coref/ontogum unless a resolver is given. By default only the headline rows are run; --all adds
# the other methods, and the tests with shuffled and gold antecedents. Run it again to resume.
# It leaves ROW.scores in OUT, lower being better: control.scores, annotated.scores, best.scores and others.
set -euo pipefail
usage() {
    echo "usage: $0 DATA OUT [--resolver MODEL] [--all | ROW...]${1:+; $1}" >&2
    exit 2
}
[[ $# -ge 2 ]] || usage
[[ -d $1/mt/contrapro ]] || usage "DATA must hold mt/contrapro"
HERE="$(cd "$(dirname "$0")" && pwd)"
DATA=$1 MT=$1/mt OUT=$2 RESOLVER="" ROWS=()
HEADLINE=(untouched control annotated concatenated best)
OTHERS=(shuffled gold labels vectors cadec cadec_labels)
shift 2
while [[ $# -gt 0 ]]; do
    case $1 in
    --resolver) RESOLVER=${2:?--resolver needs a model} && shift ;;
    --all) ROWS=("${HEADLINE[@]}" "${OTHERS[@]}") ;;
    *)
        [[ " ${HEADLINE[*]} ${OTHERS[*]} " == *" $1 "* ]] || usage "the rows are ${HEADLINE[*]} ${OTHERS[*]}"
        ROWS+=("$1")
        ;;
    esac
    shift
done
[[ ${#ROWS[@]} -gt 0 ]] || ROWS=("${HEADLINE[@]}")
[[ -n $RESOLVER || -d $DATA/coref/ontogum ]] || usage "DATA must hold coref/ontogum, or give --resolver"
source "$HERE/../../scripts/activate.sh"
# Keep freed memory: glibc would hand each large tensor back to the kernel, and fault it in again for the next batch.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=1000000000

UPDATES=${UPDATES:-229} CONCATENATION_UPDATES=${CONCATENATION_UPDATES:-80} OTHER_UPDATES=${OTHER_UPDATES:-50}
BASE=${BASE:-google-t5/t5-small} BF16=$(bf16_flag) PRECISION=fp32
[[ -z $BF16 ]] || PRECISION=bf16
ANNOTATE=(--annotate --annotate-no-pronouns --annotate-own-sentence --annotate-max-mentions 1)
CONCATENATE=(--concatenate both --concatenate-size 1 --concatenate-max-pieces 64 --lr 1e-3)
ADAPTERS=(--arch pretrained_seq2seq --lora-rank 16 --lr 2e-3)

# once FILE COMMAND...: keeps the command's output in OUT/FILE, and its time, unless an earlier run has.
once() {
    local file=$OUT/$1 TIMEFORMAT='{"wall": %R, "user": %U, "system": %S}' LC_NUMERIC=C
    [[ -f $file ]] && return
    echo "$(date +%T) making $file" >&2
    mkdir -p "$(dirname "$file")"
    { time "${@:2}" >"$file.part" 2>"$file.stderr"; } 2>"$file.time" || { tail "$file.part" "$file.stderr" >&2 && exit 1; }
    mv "$file.part" "$file"
}

model_of() {
    [[ $1 == untouched ]] && echo "$BASE" || echo "$OUT/$1/checkpoint_last.pt"
}

# Two rows train for UPDATES, which is one epoch. The others go on from one of those.
start_of() {
    case $1 in
    untouched | control | annotated) ;;
    best) echo annotated ;;
    *) echo control ;;
    esac
}

train() {
    local flags=("${ADAPTERS[@]}") start updates=$UPDATES
    start=$(start_of "$1")
    [[ -z $start ]] || flags+=(--finetune-from-model "$(model_of "$start")" --seed 2) updates=$OTHER_UPDATES
    [[ ! $1 =~ ^(concatenated|best)$ ]] || updates=$CONCATENATION_UPDATES
    case $1 in
    annotated) flags+=("${ANNOTATE[@]}") ;;
    concatenated) flags+=("${CONCATENATE[@]}") ;;
    best) flags+=("${CONCATENATE[@]}" --concatenate-linked-only "${ANNOTATE[@]}" --annotate-current-only) ;;
    labels) flags+=(--input-labels) ;;
    vectors) flags+=(--mention-vectors) ;;
    cadec*) flags=(--arch cadec --base-checkpoint "$(model_of "$start")" --context-size 1 --lr 1e-3 --seed 2) ;;
    esac
    [[ $1 != cadec_labels ]] || flags+=(--output-labels)
    fairseq-train "$OUT/data" --save-dir "$OUT/$1" --user-dir "$ROOT/fairseq_coref" --task coref_translation \
        "${flags[@]}" $BF16 --dropout 0 --criterion label_smoothed_cross_entropy --batch-size 32 \
        --optimizer adam --adam-betas "(0.9, 0.98)" --clip-norm 1 --lr-scheduler polynomial_decay \
        --warmup-updates $((updates / 10)) --total-num-update "$updates" --max-update "$updates" \
        --valid-subset pronouns --num-workers 0 --no-epoch-checkpoints --no-save-optimizer-state \
        --log-format json --log-interval 25
}

ensure_trained() {
    local start
    start=$(start_of "$1")
    [[ -z $start ]] || ensure_trained "$start"
    [[ $1 == untouched ]] || once "$1/train.log" train "$1"
}

# score ROW MODEL [flags]: the set in OUT has its clusters already, but no mention vectors.
score() {
    fairseq-coref contrapro --reference "$OUT/contrapro.jsonl" --checkpoint "$(model_of "$2")" \
        --precision $PRECISION --beam 1 --json -o "$OUT/$1.scores" "${@:3}"
}

translate() {
    fairseq-coref translate "$(model_of "$1")" "$OUT/corpus/test.en" --docids "$OUT/corpus/test.docids" \
        --resolver "$RESOLVER" --precision $PRECISION --beam 1
}

measure() {
    local flags=()
    [[ $1 =~ ^(untouched|control|annotated|best)$ ]] || flags=(--every 4)
    [[ $1 != vectors ]] || flags+=(--resolver "$RESOLVER")
    ensure_trained "$1"
    once "$1/contrapro.json" score "$1" "$1" "${flags[@]}"
    once "$1/test.de" translate "$1"
}

if [[ -z $RESOLVER ]]; then
    once resolver/train.log "$ROOT/examples/ontogum/train.sh" "$DATA/coref/ontogum" "$OUT/resolver"
    RESOLVER=$OUT/resolver/checkpoint_best.pt
fi
once corpus/log python "$HERE/make_data.py" "$MT" "$OUT/corpus" --test-lines "${TEST_LINES:-40}"
once data.log fairseq-coref prepare "$OUT/data" -s en -t de --pretrained-model "$BASE" \
    --train "$OUT/corpus/passages" "$OUT/corpus/made" "$MT/ted/train" --contrastive pronouns "$OUT/corpus/dev.jsonl" \
    --resolver "$RESOLVER" --precision $PRECISION --pronouns it --mention-vectors \
    --select --select-own-sentence --select-gender --select-max-words 25 --rest 0.12 --rest-translator "$BASE"
once contrapro.log fairseq-coref contrapro --reference "$MT/contrapro/contrapro.rebuilt.json.gz" \
    --source-context "$MT/contrapro/contrapro.context3.en.gz" --convert "$OUT/contrapro.jsonl" \
    --resolver "$RESOLVER" --precision $PRECISION --pronouns it

for row in "${ROWS[@]}"; do
    case $row in
    shuffled) measure annotated && once shuffled/contrapro.json score shuffled annotated --antecedents shuffled --every 4 ;;
    gold) measure annotated && once gold/contrapro.json score gold annotated --antecedents gold ;;
    *) measure "$row" ;;
    esac
done
python "$HERE/report.py" "$OUT"

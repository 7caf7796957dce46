#!/usr/bin/env bash
# Gives t5-small coreference, and measures its pronouns in running text and on ContraPro. docs/results.md has the results.
#   usage: run.sh DATA OUT [--resolver MODEL] [--all | ROW...]
# It downloads what DATA/mt lacks. By default only the headline rows are run, with the resolver en; --all adds the
# other methods, two models from scratch, and the tests with shuffled and gold antecedents. Run it again to resume.
# It leaves ROW.scores in OUT, lower being better: control.scores, annotated.scores, best.scores and others.
set -euo pipefail
usage() {
    echo "usage: $0 DATA OUT [--resolver MODEL] [--all | ROW...]${1:+; $1}" >&2
    exit 2
}
[[ $# -ge 2 ]] || usage
HERE="$(cd "$(dirname "$0")" && pwd)"
MT=$1/mt OUT=$2 RESOLVER=en ROWS=()
HEADLINE=(untouched control annotated concatenated best)
OTHERS=(shuffled gold labels vectors cadec cadec_labels labels_gold cadec_labels_gold scratch scratch_annotated)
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
source "$HERE/../../scripts/activate.sh"
source "$HERE/../corpora.sh"
# Keep freed memory: glibc would hand each large tensor back to the kernel, and fault it in again for the next batch.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=1000000000

UPDATES=${UPDATES:-365} CONCATENATION_UPDATES=${CONCATENATION_UPDATES:-365} OTHER_UPDATES=${OTHER_UPDATES:-730}
SCRATCH_UPDATES=${SCRATCH_UPDATES:-7000}
BASE=${BASE:-google-t5/t5-small} BF16=$(bf16_flag) PRECISION=fp32
[[ -z $BF16 ]] || PRECISION=bf16
ANNOTATE=(--annotate --annotate-no-pronouns --annotate-own-sentence --annotate-max-mentions 1)
CONCATENATE=(--concatenate both --concatenate-size 1 --concatenate-max-pieces 64 --lr 1e-3)
TUNING=("$OUT/data" --batch-size 32)
ADAPTERS=("${TUNING[@]}" --arch pretrained_seq2seq --lora-rank 16 --lr 1.5e-3 --no-save-optimizer-state
    --validate-interval-updates $(((UPDATES + 1) / 2)))
# Its drafts are what it will meet in use. A reference as a draft would give the pronoun away.
CADEC=("${TUNING[@]}" --arch cadec --base-checkpoint "$OUT/control/checkpoint_last.pt" --context-size 1
    --lr 1e-3 --seed 2 --draft-sampled-share 1 --draft-temperature 0 --draft-sample-noise 0 --keep-base-gb 2)
SCRATCH=("$OUT/scratch-data" --arch transformer_coref --encoder-layers 3 --decoder-layers 2 --share-all-embeddings
    --{en,de}coder-embed-dim=192 --{en,de}coder-ffn-embed-dim=512 --{en,de}coder-attention-heads=4
    --max-tokens 2000 --label-smoothing 0.1 --lr 3e-3)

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

trained_row() {
    [[ $1 =~ ^(shuffled|gold)$ ]] && echo annotated || echo "${1%_gold}"
}

start_of() {
    case $1 in
    concatenated | cadec*) echo control ;;
    best) echo annotated ;;
    esac
}

# UPDATES is one epoch.
train() {
    local flags=("${ADAPTERS[@]}") updates=$UPDATES warmup_share=10
    case $1 in
    concatenated | best)
        flags+=(--finetune-from-model "$(model_of "$(start_of "$1")")" --seed 2 "${CONCATENATE[@]}")
        updates=$CONCATENATION_UPDATES
        ;;
    cadec*) flags=("${CADEC[@]}") updates=$OTHER_UPDATES ;;
    scratch*) flags=("${SCRATCH[@]}") updates=$SCRATCH_UPDATES warmup_share=15 ;;
    esac
    case $1 in
    *annotated) flags+=("${ANNOTATE[@]}") ;;
    best) flags+=(--concatenate-linked-only "${ANNOTATE[@]}" --annotate-current-only) ;;
    labels) flags+=(--input-labels) ;;
    vectors) flags+=(--mention-vectors) ;;
    cadec_labels) flags+=(--output-labels) ;;
    esac
    fairseq-train "${flags[@]}" --save-dir "$OUT/$1" --user-dir "$ROOT/fairseq_coref" --task coref_translation \
        $BF16 --dropout 0 --criterion label_smoothed_cross_entropy \
        --optimizer adam --adam-betas "(0.9, 0.98)" --clip-norm 1 --lr-scheduler polynomial_decay \
        --warmup-updates $((updates / warmup_share)) --total-num-update "$updates" --max-update "$updates" \
        --valid-subset pronouns --num-workers 0 --no-epoch-checkpoints --log-format json --log-interval 25
}

ensure_data() {
    once data.log fairseq-coref prepare "$OUT/data" -s en -t de --pretrained-model "$BASE" \
        --train "$OUT/corpus/train" --contrastive pronouns "$OUT/corpus/dev.jsonl" \
        --resolver "$RESOLVER" --pronouns it --mention-vectors \
        --select --select-every-pronoun --select-gender --select-max-words 18
}

ensure_scratch_data() {
    once corpus/passages.log python "$HERE/make_scratch_data.py" "$MT" "$OUT/corpus/passages"
    once corpus/dev.log fairseq-coref contrapro --reference "$OUT/corpus/dev.jsonl" \
        --convert "$OUT/corpus/resolved.jsonl" --resolver "$RESOLVER" --precision $PRECISION --pronouns it
    once scratch-data.log fairseq-coref prepare "$OUT/scratch-data" -s en -t de --vocab-size 6000 --pronouns it \
        --train "$MT/tatoeba/train:sentences" "$OUT/corpus/passages" \
        --contrastive pronouns "$OUT/corpus/resolved.jsonl"
}

ensure_trained() {
    local start
    start=$(start_of "$1")
    [[ -z $start ]] || ensure_trained "$start"
    case $1 in
    untouched) return ;;
    scratch*) ensure_scratch_data ;;
    *) ensure_data ;;
    esac
    once "$1/train.log" train "$1"
}

reads_clusters() {
    [[ ! $1 =~ ^(untouched|control|concatenated|cadec|scratch)$ ]]
}

# score ROW MODEL [flags]: the set in OUT has its clusters already, but no mention vectors.
score() {
    local flags=("${@:3}")
    reads_clusters "$2" || flags+=(--no-coreference)
    [[ $2 != vectors ]] || flags+=(--resolver "$RESOLVER")
    ensure_trained "$2"
    once "$1/contrapro.json" fairseq-coref contrapro --reference "$OUT/contrapro.jsonl" \
        --checkpoint "$(model_of "$2")" --precision $PRECISION --beam 1 --json -o "$OUT/$1.scores" "${flags[@]}"
}

# with_model SUBCOMMAND ROW ARGUMENT...
with_model() {
    local flags=(--no-coreference)
    ! reads_clusters "$2" || flags=(--resolver "$RESOLVER")
    fairseq-coref "$1" "$(model_of "$2")" "${@:3}" "${flags[@]}" --precision $PRECISION --beam 1
}

# Pronouns in running text, against those of the untouched model.
count_pronouns() {
    local flags=(-o "$OUT/$1/pronouns.jsonl")
    [[ $1 == untouched ]] || { count_pronouns untouched && flags+=(--baseline "$OUT/untouched/pronouns.jsonl"); }
    once "$1/pronouns.json" with_model pronouns "$1" "$OUT"/corpus/running.{en,de} \
        --docids "$OUT/corpus/running.docids" --json "${flags[@]}"
}

need_translation_data "$MT" ted ted-pronoun-passages tatoeba chat-bcontrast opensubtitles
once corpus/log python "$HERE/make_data.py" "$MT" "$OUT/corpus" --model "$BASE" --passages "${PASSAGES:-15000}" \
    --test-lines "${TEST_LINES:-40}"
once contrapro.log fairseq-coref contrapro "${CONTRAPRO[@]}" --every "${EVERY:-1}" --convert "$OUT/contrapro.jsonl" \
    --resolver "$RESOLVER" --precision $PRECISION --pronouns it

for row in "${ROWS[@]}"; do
    case $row in
    shuffled | *gold) score "$row" "$(trained_row "$row")" --antecedents "${row##*_}" ;;
    *) score "$row" "$row" ;;
    esac
done
for row in "${ROWS[@]}"; do
    row=$(trained_row "$row")
    score "$row" "$row"
    count_pronouns "$row"
    once "$row/test.de" with_model translate "$row" "$OUT/corpus/test.en" --docids "$OUT/corpus/test.docids"
done
python "$HERE/report.py" "$OUT"

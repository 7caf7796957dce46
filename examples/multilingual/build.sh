#!/usr/bin/env bash
# Rebuilds the ready model as OUT/multilingual, and prints the figures of its card. Run it again to resume.
#   usage: build.sh DATA OUT [more flags for fairseq-train]      (corpora that DATA lacks are downloaded into it)
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DATA OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
here="$ROOT/examples/multilingual" data=$1 corpora=$2/corpora model=$2/multilingual

for name in ontogum gum litbank tne craft gap winobias gerdracor pcc democrat; do
    need_corpus "$name" "$data/$name"
done
need_corpus corefud-dev "$data/corefud"
[[ -d "$2/english" ]] || python "$ROOT/examples/en/make_data.py" "$data" "$2/english"
[[ -d $corpora ]] || python "$here/make_data.py" "$data" "$2/english" "$corpora"
"$here/train.sh" "$corpora" "$2/training" "${@:3}" >&2
python "$ROOT/examples/en/blend.py" "$2/blended" "$2"/training/fifth/checkpoint_last.pt 0.75 "$2"/training/sixth/checkpoint_last.pt 0.25
python "$here/finish.py" "$2/blended" "$corpora" "$model"

fairseq-coref evaluate "$model" "$data/ontogum/test.conllu.gz" --match exact
for test in de_test.conll fr_test.conll ru_test.conllu es_test.conllu; do
    fairseq-coref evaluate "$model" "$corpora/$test" --singletons drop
done
fairseq-coref evaluate "$model" "$corpora/es_test.conllu" --singletons drop --remove-empty-nodes

#!/usr/bin/env bash
# Rebuilds the ready model as OUT/en, and prints the figures of its card. Run it again to resume.
#   usage: build.sh DATA OUT      (corpora that DATA lacks are downloaded into it)
set -euo pipefail
[[ $# -eq 2 ]] || { echo "usage: $0 DATA OUT" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
here="$ROOT/examples/en" data=$1 out=$2

need_english_corpora "$data" "$out/corpora"
"$here/train.sh" "$out/corpora" "$out/training" >&2
python "$here/finish.py" "$out/training/blended" "$out"/corpora/calibration{,_ontogum}.conllu "$out/en"

fairseq-coref evaluate "$out/en" "$data/ontogum/test.conllu.gz" --match exact
for key in "$data/ontogum/test.conllu.gz" "$data"/gum/*test.conllu.gz; do
    python "$here/score_pronouns.py" "$out/en" "$key"
done
fairseq-coref evaluate "$out/en" "$data/litbank/test.conll.gz" --guidelines litbank --predict-singletons
fairseq-coref evaluate "$out/en" "$data/gap/gap-test.tsv.gz"
fairseq-coref evaluate "$out/en" "$data/winobias" "$data/winogender"

#!/usr/bin/env bash
# Trains and scores the models of family.yaml, and leaves OUT/SETTING/seed1/checkpoint_best.pt for each.
#   usage: family.sh DATA OUT [flags for fairseq-coref experiment]
# OntoGUM is downloaded into DATA/coref/ontogum, unless that folder is there. The recurrent models' word vectors are made
# from the English text in DATA/mt/*/train*.en, gzipped or not; without any, from OntoGUM's far smaller training set.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DATA OUT [flags for fairseq-coref experiment]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
mkdir -p "$1" "$2"
here="$ROOT/examples/ontogum" data="$(cd "$1" && pwd)"
cd "$2"
ontogum_as_conll "$data/coref/ontogum" "$PWD/corpus"
shopt -s nullglob
texts=("$data"/mt/*/train*.en*)
[[ ${#texts[@]} -gt 0 ]] || texts=("$ONTOGUM"/train.conll2012.gz)

for window in 2 10; do
    [[ -e window$window.txt ]] || python "$here/make_vectors.py" window$window.txt $window "${texts[@]}"
done
fairseq-coref experiment "$here/family.yaml" "$ONTOGUM" . --flags="$(bf16_flag)" "${@:3}"

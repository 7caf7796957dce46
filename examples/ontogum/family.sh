#!/usr/bin/env bash
# Trains and scores the models of family.yaml, and leaves OUT/SETTING/seed1/checkpoint_best.pt for each.
#   usage: family.sh DATA OUT [flags for fairseq-coref experiment]
# DATA holds coref/ontogum, and English text for the word vectors in mt/*/train*.en, gzipped or not.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DATA OUT [flags for fairseq-coref experiment]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
here="$ROOT/examples/ontogum" data="$(cd "$1" && pwd)"
mkdir -p "$2"
cd "$2"

for window in 2 10; do
    [[ -e window$window.txt ]] || python "$here/make_vectors.py" window$window.txt $window "$data"/mt/*/train*.en*
done
fairseq-coref experiment "$here/family.yaml" "$data/coref/ontogum" . --flags="$(bf16_flag)" "${@:3}"

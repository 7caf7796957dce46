#!/usr/bin/env bash
# German coreference from 40 documents, alone and after English. Leaves OUT/target-only.pt, OUT/fine-tuned.pt and their
# test file OUT/test.conll.
#   usage: run.sh DATA OUT [--all] [more flags for fairseq-train]
# Corpora that DATA lacks are downloaded into it; the German one is not for commercial use. --all runs every setting and
# seed of grid.yaml.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DATA OUT [--all] [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
here="$ROOT/examples/cross_lingual" data="$1" out="$2"
shift 2
ontogum_as_conll "$data/coref/ontogum" "$out/ontogum"
need_corpus pcc "$data/coref/pcc"
choice=(--only target-only fine-tuned --seeds 1) more=()
if [[ "${1:-}" == --all ]]; then
    need_corpus corefud-dev "$data/coref/corefud"
    choice=() more=("$data/coref/corefud")
    shift
fi

python "$here/make_data.py" "$out/data" "$ONTOGUM" "$data/coref/pcc" "${more[@]}"
bf16="$(bf16_flag)"
fairseq-coref experiment "$here/grid.yaml" "$out/data" "$out" --flags="$bf16 ${*@Q}" \
    --evaluate-flags="${bf16:+--precision bf16}" "${choice[@]}"
cp "$out/data/de-test119.conll" "$out/test.conll"
for setting in target-only fine-tuned; do
    ln -f "$out/$setting/seed1/checkpoint_best.pt" "$out/$setting.pt"
done

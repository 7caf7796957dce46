#!/usr/bin/env bash
# English coreference with and without an adversary that reads German and French, scored on all three. Leaves
# OUT/results.md, OUT/discriminator.txt and OUT/similarity.txt. Run it again to resume.
#   usage: run.sh DATA OUT [more flags for fairseq-train]
# Corpora that DATA lacks are downloaded into it; the German one is not for commercial use.
# The published figures had --int8-frozen, which is the faster way on a CPU without bf16.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DATA OUT [flags for fairseq-train]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
here="$ROOT/examples/adversary" data="$1" out="$2"
shift 2
ontogum_as_conll "$data/coref/ontogum" "$out/ontogum"
need_corpus pcc "$data/coref/pcc"
need_corpus democrat "$data/coref/democrat"
need_corpus ntrex "$data/mt/ntrex"

python "$here/make_data.py" "$out/data" "$ONTOGUM" "$data"/coref/{pcc,democrat} "$data/mt/ntrex"
fairseq-coref experiment "$here/grid.yaml" "$out/data" "$out" --flags="${*@Q}"
for log in "$out"/adversarial/seed*/train.log; do
    echo "$log, the discriminator's accuracy in each epoch:"
    sed -nE 's/.*\| train \|.* discriminator_accuracy ([0-9.]+).*/\1/p' "$log" | xargs
done | tee "$out/discriminator.txt"
for language in de fr; do
    echo "English and $language"
    fairseq-coref similarity "$out"/{control,adversarial}/seed*/checkpoint_best.pt \
        --source "$out/data/parallel.en" --target "$out/data/parallel.$language"
done | tee "$out/similarity.txt"

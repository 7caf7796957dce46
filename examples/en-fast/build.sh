#!/usr/bin/env bash
# Rebuilds the ready model as OUT/en-fast, and prints the figures of its card. Run it again to resume.
#   usage: build.sh DATA NLTK_DATA OUT      (corpora that DATA lacks are downloaded into it)
# It needs `pip install gensim`, and in NLTK_DATA the unpacked corpora masc_tagged, gutenberg and state_union of NLTK.
set -euo pipefail
[[ $# -eq 3 ]] || { echo "usage: $0 DATA NLTK_DATA OUT" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
here="$ROOT/examples/en-fast" data=$1 out=$3

need_english_corpora "$data" "$out/corpora"
[[ -d "$out/texts" ]] || python "$here/make_texts.py" "$data" "$out/corpora" "$2" "$out/texts"
"$here/train.sh" "$out/texts" "$out/training" >&2
python "$here/finish.py" "$out/training/narrow/checkpoint_last.pt" "$out/texts/calibration.conllu" "$out/en-fast"

fairseq-coref evaluate "$out/en-fast" "$data/ontogum/test.conllu.gz" --match exact
python "$here/../en/score_pronouns.py" "$out/en-fast" "$data/ontogum/test.conllu.gz"
python "$here/../en/score_rewriting.py" "$out/en-fast" "$data/ontogum/test.conllu.gz"
fairseq-coref evaluate "$out/en-fast" "$data/gap/gap-test.tsv.gz"
fairseq-coref evaluate "$out/en-fast" "$data/winobias" "$data/winogender"

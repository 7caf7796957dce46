#!/usr/bin/env bash
# From a CorefUD file with no entities and no empty nodes, as the CRAC shared task gives it, to a response for its scorer.
#   usage: blind.sh KEY.conllu OUT [MODEL]      (leaves OUT/blind.conllu and OUT/response.conllu, and prints the scores)
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 KEY.conllu OUT [MODEL]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
key=$1 out=$2 model=${3:-multilingual}

mkdir -p "$out"
fairseq-coref convert "$key" "$out/blind.conllu" --blind --overwrite
fairseq-coref resolve "$model" "$out/blind.conllu" -o "$out/response.conllu"
fairseq-coref score "$key" "$out/response.conllu"

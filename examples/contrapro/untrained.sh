#!/usr/bin/env bash
# Measures the pronouns that coreference chooses for a pretrained model, against the plain model. Run it again to resume.
#   usage: untrained.sh DATA OUT [MODEL]      EVERY, FRENCH_EVERY and PEOPLE_EVERY take every Nth example of a set
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DATA OUT [MODEL]" >&2; exit 2; }
source "$(dirname "$0")/../../scripts/activate.sh"
source "$ROOT/examples/corpora.sh"
mt=$1/mt out=$2 model=${3:-google-t5/t5-small}
need_translation_data "$mt" ted opensubtitles contrapro-en-fr mt-geneval
mkdir -p "$out"

# report NAME ARGUMENT...: prints what the command reports, and keeps that in OUT/NAME.txt.
report() {
    local file=$out/$1.txt
    [[ -f $file ]] || { fairseq-coref "${@:2}" >"$file.part" && mv "$file.part" "$file"; }
    printf '\n== %s\n' "$1" && cat "$file"
}

# contrast NAME ARGUMENT...: a contrastive set, without coreference and with it.
contrast() {
    report "$1-plain" contrapro "${@:2}" --checkpoint "$model" --no-coreference -o "$out/$1-plain.scores" >/dev/null
    report "$1" contrapro "${@:2}" --checkpoint "$model" --baseline "$out/$1-plain.scores"
}

python "$ROOT/examples/contrapro/parallel.py" "$mt" "$out/running"
report running pronouns "$model" "$out"/running.{en,de} --docids "$out/running.docids"
contrast contrapro "${CONTRAPRO[@]}" --every "${EVERY:-1}"
contrast french --reference "$mt"/contrapro-en-fr/OpenSubs.current.src* --every "${FRENCH_EVERY:-7}"
contrast people --reference "$mt"/mt-geneval/*-2to1-test.en_de.en* --every "${PEOPLE_EVERY:-4}"
for suffix in en de docids; do head -n 900 "$mt/ted/test.$suffix" >"$out/talks.$suffix"; done
report bleu pronouns "$model" "$out"/talks.{en,de} --docids "$out/talks.docids" --bleu

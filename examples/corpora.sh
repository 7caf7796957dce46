# Sourced by the coreference examples, after scripts/activate.sh.

# need_corpus NAME FOLDER: downloads the corpus, unless the folder is there.
need_corpus() {
    [[ -d $2 ]] || fairseq-coref download "$1" "$2" >&2
}

# ontogum_as_conll FOLDER COPY: sets ONTOGUM to a folder with {train,dev,test}.conll2012.gz. That is FOLDER if it has
# them, and else a COPY of the downloaded CoNLL-U. The format makes validation and scoring match mentions exactly.
ontogum_as_conll() {
    need_corpus ontogum "$1"
    ONTOGUM=$1
    [[ ! -f $1/train.conll2012.gz ]] || return 0
    ONTOGUM=$2
    local split
    for split in train dev test; do
        [[ -f $2/$split.conll2012.gz ]] || fairseq-coref convert "$1/$split.conllu.gz" "$2/$split.conll2012.gz" >&2
    done
}

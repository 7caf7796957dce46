# Sourced by the examples, after scripts/activate.sh.

# need_corpus NAME FOLDER: downloads the corpus, unless the folder is there.
need_corpus() {
    [[ -d $2 ]] || fairseq-coref download "$1" "$2" >&2
}

# need_english_corpora DATA FOLDER: all that the English models train and are tested on, with the training files in FOLDER.
need_english_corpora() {
    local name
    for name in ontogum gum litbank tne craft gap winobias winogender; do
        need_corpus "$name" "$1/$name"
    done
    [[ -d $2 ]] || python "$ROOT/examples/en/make_data.py" "$1" "$2"
}

# need_translation_data FOLDER NAME...: each corpus in FOLDER/NAME, and ContraPro. Sets CONTRAPRO to the flags that
# name that set, be it downloaded or a copy that was rebuilt from its text.
need_translation_data() {
    local name folder=$1/contrapro
    for name in "${@:2}" contrapro; do
        need_corpus "$name" "$1/$name"
    done
    CONTRAPRO=(--reference "$folder/contrapro.json")
    [[ -f $folder/contrapro.json ]] ||
        CONTRAPRO=(--reference "$folder/contrapro.rebuilt.json.gz" --source-context "$folder/contrapro.context3.en.gz")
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

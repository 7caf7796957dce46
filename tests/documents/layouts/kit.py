from fairseq_coref.documents.layouts import read_layout


def translated(source, layout, translate, target="de"):
    """`translate` is a function or a table, for sentences and for phrases. What a table lacks is copied."""
    if isinstance(table := translate, dict):
        return translated(source, layout, lambda text: table.get(text, text), target)
    read = read_layout(source, layout, "file")
    sentences = read.sentences("en")
    texts = [translate(each.text) for each in sentences]
    return read.rebuilt(sentences, texts, lambda each: map(translate, each), target)


def sentences(source, layout):
    return [each.text for each in read_layout(source, layout, "file").sentences("en")]

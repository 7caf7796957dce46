"""CoNLL-U lines for a document that came in another format."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from fairseq_coref.documents.document import NO_SPEAKER, ROOT, Document
from fairseq_coref.documents.reduction import as_cells, carry_over

_ESCAPES = str.maketrans({"%": "%25", "|": "%7C", "=": "%3D", " ": "%20"})


def fresh_lines(document: Document, sentence_ids: Iterator[int], losses: Counter[str]) -> tuple[list[str], list[int]]:
    """The document's lines, with no name and no entities, and each word's index in them."""
    starts = _uncrossed_starts(document)
    joined = len(document.sentence_starts) - len(starts)
    losses["sentence breaks dropped, since CorefUD lets no mention cross one"] += joined
    losses["raw texts dropped, with their character offsets"] += document.text is not None
    carried = carry_over(document, ["LEMMA", "XPOS", "FEATS", "HEAD", "DEPREL"], losses)
    words = as_cells(document.words, losses)
    speakers = as_cells(document.speakers or [NO_SPEAKER] * len(words), losses)
    metadata = {"genre": document.genre, "language": document.language}
    lines = [f"# meta::{key} = {as_cells([value], losses)[0]}" for key, value in metadata.items() if value]
    word_lines = []
    for start, stop in zip(starts, [*starts[1:], len(words)], strict=False):
        ids = _node_ids(document, start, stop)
        glued = {word for word in ids if _is_glued(document, word)}
        text = "".join(words[word] + " " * (word not in glued) for word in ids if word not in document.empty_words)
        lines.append(f"# sent_id = {next(sentence_ids)}")
        if speakers[start] != NO_SPEAKER:
            lines.append(f"# speaker = {speakers[start]}")
        lines.append(f"# text = {text.rstrip()}")
        for word, node_id in ids.items():
            lemma, tag, features, relation = (
                carried[name][word] if name in carried else "_" for name in ["LEMMA", "XPOS", "FEATS", "DEPREL"]
            )
            head, links = ids.get(document.parents[word] if document.parents else ROOT, "0"), "_"
            if word in document.empty_words:
                node = document.empty_nodes.get(word)
                head, links = "_", "|".join(map(":".join, node.dependencies if node else ())) or "_"
            misc = ["SpaceAfter=No"] if word in glued else []
            if speakers[word] != speakers[start]:
                misc.append(f"Speaker={speakers[word].translate(_ESCAPES)}")
            word_lines.append(len(lines))
            row = [node_id, words[word], lemma, "_", tag, features, head, relation, links, "|".join(misc) or "_"]
            lines.append("\t".join(row))
        lines.append("")
    return lines if starts else [*lines, ""], word_lines


def _uncrossed_starts(document: Document) -> list[int]:
    changes = [0] * (len(document.words) + 1)
    for entity in document.entities:
        for mention in entity.mentions:
            changes[mention.first_word + 1] += 1
            changes[mention.last_word + 1] -= 1
    mentions_running_into = list(accumulate(changes))
    return [start for start in document.sentence_starts if not mentions_running_into[start]]


def _node_ids(document: Document, start: int, stop: int) -> dict[int, str]:
    ids, number, empty_number = {}, 0, 0
    for word in range(start, stop):
        number, empty_number = (number, empty_number + 1) if word in document.empty_words else (number + 1, 0)
        ids[word] = f"{number}.{empty_number}" if empty_number else str(number)
    return ids


def _is_glued(document: Document, word: int) -> bool:
    spans = document.char_spans
    return spans is not None and word + 1 < len(spans) and spans[word][1] == spans[word + 1][0]

"""Puts empty nodes into the lines of a CoNLL-U file, and takes them out."""

from collections.abc import Iterable

from fairseq_coref.documents.document import Document


def replace_empty_nodes(lines: list[str], document: Document) -> tuple[list[str], list[int]]:
    """The lines with the document's empty nodes in the place of their own, and each word's index in them.

    A node follows the word whose number it has, even within a multiword token: `4 4.1 5-6 5 5.1 6`.
    """
    changed: list[str] = []
    word_lines: list[int] = []
    starts = set(document.sentence_starts)

    def add_nodes(opens_sentence: bool) -> None:
        while (word := len(word_lines)) in document.empty_words and (opens_sentence or word not in starts):
            node, opens_sentence = document.empty_nodes[word], False
            word_lines.append(len(changed))
            changed.append("\t".join([node.id, document.words[word], *"______", spell_links(node.dependencies), "_"]))

    for line in lines:
        node_id = line.partition("\t")[0]
        if not line or line[0] == "#":
            changed.append(line)
        elif "." not in node_id:
            add_nodes(opens_sentence=True)
            if "-" in node_id:
                changed.append(line)
            else:
                word_lines.append(len(changed))
                changed.append(_without_empty_parents(line))
                add_nodes(opens_sentence=False)
    return changed, word_lines


def spell_links(dependencies: Iterable[tuple[str, str]]) -> str:
    """The column DEPS."""
    return "|".join(map(":".join, dependencies)) or "_"


def _without_empty_parents(line: str) -> str:
    """A word that hung only from empty nodes gets its parent in the tree."""
    *columns, head, relation, links, misc = line.split("\t")
    if "." not in links:
        return line
    kept = "|".join(link for link in links.split("|") if "." not in link.partition(":")[0])
    return "\t".join([*columns, head, relation, kept or (f"{head}:{relation}" if head.isdigit() else "_"), misc])

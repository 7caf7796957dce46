"""Dependency trees, as the HEAD column gives them."""

from fairseq_coref.documents.document import ROOT, Document


def sentence_parents(document: Document, heads: list[str]) -> list[int] | None:
    """Each word's parent in the document, from its parent's number in the sentence. None if there is no tree."""
    parents = []
    for start, stop in document.sentence_ranges:
        words = [word for word in range(start, stop) if word not in document.empty_words]
        by_number = {str(number): word for number, word in enumerate(words, 1)}
        parents += [by_number.get(head, ROOT) for head in heads[start:stop]]
    return None if parents.count(ROOT) == len(parents) else parents

"""What rides along from a file, so that a document can be written back as it was."""

from collections import Counter
from collections.abc import Collection

from fairseq_coref.documents.document import Document

LOST_COLUMN = "column "  # starts the kind of loss that counts a column's values


class Original:
    """All that a file held about a document. Each format adds its own part, which only its writer can use."""

    def __init__(self, document: Document) -> None:
        self.name = document.name
        self.has_faulty_brackets = False
        self._text = _text_of(document)
        self._entities = document.entities
        self._coreference = _coreference_of(document)

    def has_text_of(self, document: Document) -> bool:
        """Whether the document's words, sentences and speakers are still those that were read."""
        return self._text == _text_of(document)

    def has_entities_of(self, document: Document) -> bool:
        """Whether the file's brackets say what its entities say: none skipped, and nothing replaced or changed."""
        is_same = document.entities is self._entities and self._coreference == _coreference_of(document)
        return is_same and not self.has_faulty_brackets

    def columns(self) -> dict[str, list[str]]:
        """Annotation that gives each word a value ("_" for none), by a name that all formats share where they can."""
        return {}

    def extras(self) -> Counter[str]:
        """Whatever else no other format can hold, counted by kind."""
        return Counter()


def carry_over(document: Document, wanted: Collection[str], losses: Counter[str]) -> dict[str, list[str]]:
    """The `wanted` columns of a document that is written afresh. All else that its file held counts as lost."""
    original = document.original
    if original is None:
        return {}
    columns = original.columns()
    kept = {name: columns[name] for name in wanted if name in columns and original.has_text_of(document)}
    for name, values in columns.items():
        if name not in kept:
            losses[LOST_COLUMN + name] += len(values) - values.count("_")
    losses.update({f"{kind} dropped": count for kind, count in original.extras().items()})
    return kept


def _text_of(document: Document) -> object:
    return tuple(document.words), tuple(document.sentence_starts), tuple(document.speakers or ()), document.empty_words


def _coreference_of(document: Document) -> object:
    return [(entity.name, mention, mention.head_word) for entity in document.entities for mention in entity.mentions]

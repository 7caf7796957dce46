"""A system's output often holds the gold entities beside its own. Taken for its answer, they would score 100."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fairseq_coref.documents.builder import InputFile
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.jsonl.clusters import prediction_fields, unknown_entity_field
from fairseq_coref.documents.formats.jsonl.reader import JsonOriginal, read_record
from fairseq_coref.errors import FormatError


def with_predictions(documents: Iterable[Document]) -> Iterator[Document]:
    """Each document with the entities of its field of predictions, unless the user has named a field."""
    first_predicted: dict[str, tuple[int, str]] = {}  # by file: the line and the field
    first_gold: dict[str, int] = {}
    for document in documents:
        original, source = _record_as_read(document), document.source
        if original is None or source is None or original.options.clusters_field or original.cluster_field is None:
            yield document
            continue
        fields = prediction_fields(original.record)
        if len(fields) > 1:
            cause = f"has predictions in {' and '.join(map(repr, fields))}; choose one with --clusters-field"
            raise FormatError(source.path, source.line, cause)
        if not fields:
            first_gold.setdefault(source.path, source.line)
        elif original.record[fields[0]] is None:
            raise FormatError(source.path, source.line, f"{fields[0]!r} is null; write [] for no entities")
        else:
            first_predicted.setdefault(source.path, (source.line, fields[0]))
        if source.path in first_gold and source.path in first_predicted:
            line, field = first_predicted[source.path]
            raise FormatError(source.path, first_gold[source.path], f"lacks the field {field!r}, which line {line} has")
        if fields and fields[0] != original.cluster_field:
            file = InputFile(source.path, source.format, replace(original.options, clusters_field=fields[0]))
            predicted, _ = read_record(original.as_record(source), file)
            document = replace(predicted, name=document.name, source=source)
        yield document


def refuse_missing_entities(documents: Iterable[Document], role: str) -> None:
    """A record without a field of entities says nothing about them, which is not the same as finding none."""
    for document in documents:
        if (original := _record_as_read(document)) and original.cluster_field is None and document.source:
            other = unknown_entity_field(original.record)
            hint = f"if {other!r} holds them, pass --clusters-field {other}" if other else "[] stands for none"
            cause = f"the {role} has no field of entities, such as 'clusters'"
            raise FormatError(document.source.path, document.source.line, cause + f"; {hint}" * (role != "key"))


def _record_as_read(document: Document) -> JsonOriginal | None:
    original = document.original
    return original if isinstance(original, JsonOriginal) and original.has_entities_of(document) else None

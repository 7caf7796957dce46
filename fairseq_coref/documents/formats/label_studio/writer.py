"""Writes tasks for Label Studio to import. Entities are predictions, in which each mention points to the one before."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.jsonl.records import spell
from fairseq_coref.documents.formats.standoff.annotation import COREFERENCE, MENTION, ToolOriginal, as_read
from fairseq_coref.documents.formats.standoff.marking import as_marked
from fairseq_coref.documents.names import genre_from_name
from fairseq_coref.documents.reduction import carry_over

_VIEW = f"""\
<View>
  <Style>.htx-text {{ white-space: pre-wrap; }}</Style>
  <Relations>
    <Relation value="{COREFERENCE}"/>
  </Relations>
  <Labels name="label" toName="text">
    <Label value="{MENTION}"/>
  </Labels>
  <Text name="text" value="$text"/>
</View>
"""
LABELLING_CONFIG = {"label-studio.xml": _VIEW}

_FORMAT = "label-studio"


def write_label_studio(documents: Iterable[Document], losses: Counter[str]) -> Iterator[list[str]]:
    """One JSON array, with a task on each line."""
    yield ["["]
    last = None
    for document in documents:
        if last:
            yield [last + ","]
        last = spell(_task(document, losses))
    yield [last, "]"] if last else ["]"]


def _task(document: Document, losses: Counter[str]) -> dict[str, Any]:
    original, data = document.original, {}
    if isinstance(original, ToolOriginal) and original.format == _FORMAT:
        data, is_as_read = original.content["data"], as_read(document, _FORMAT) is not None
        for kind, count in original.extras().items():
            if kind.startswith("other annotations") or not (is_as_read or kind.startswith("fields ")):
                losses[f"{kind} dropped"] += count
        if is_as_read:
            return original.content
    else:
        carry_over(document, [], losses)
    text, _, _, entities = as_marked(document, losses, keeps_zeros=False, keeps_gaps=False)
    regions, relations = [], []
    for entity, mentions in enumerate(entities, 1):
        for place, ((start, end),) in enumerate(mentions, 1):
            id = f"e{entity}m{place}"
            value = {"start": start, "end": end, "text": text[start:end], "labels": [MENTION]}
            regions.append({"id": id, "from_name": "label", "to_name": "text", "type": "labels", "value": value})
            if place > 1:
                ends = {"from_id": id, "to_id": f"e{entity}m{place - 1}"}
                relations.append({**ends, "type": "relation", "direction": "right", "labels": [COREFERENCE]})
    genre = None if document.genre == genre_from_name(document.name) else document.genre
    about = {key: value for key, value in [("language", document.language), ("genre", genre)] if value}
    losses["fields 'text' overwritten with the text that was read"] += data.get("text", text) != text
    return {
        "data": data | {"text": text, "doc_key": document.name} | about,
        "predictions": [{"model_version": "fairseq_coref", "result": regions + relations}],
    }

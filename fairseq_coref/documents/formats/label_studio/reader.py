"""Reads Label Studio's tasks: an export's annotations, or the predictions of a file that is yet to be imported."""

import json
import logging
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from fairseq_coref.documents.builder import InputFile, shorten
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.jsonl.clusters import is_list_of
from fairseq_coref.documents.formats.jsonl.fields import NAME_FIELDS, WORD_FIELDS
from fairseq_coref.documents.formats.jsonl.records import Record, read_records
from fairseq_coref.documents.formats.standoff.annotation import LABEL, Annotation, Doubts
from fairseq_coref.documents.formats.standoff.annotators import CURATED, UndecidedError, choose_annotator, nothing_by
from fairseq_coref.documents.formats.standoff.offsets import MisplacedError, Parts, Quoted, locate
from fairseq_coref.documents.json_values import HALF_PAIR, has_half_pair
from fairseq_coref.errors import FormatError
from fairseq_coref.languages import language_code

log = logging.getLogger(__name__)

Json = dict[str, Any]

_ANNOTATIONS = ("annotations", "completions")  # the second before version 1.0
_REGION = re.compile(r'"from_name"\s*:')
_ADDRESS = re.compile(r"(?:\w+://|/data/)\S+")


def starts_with_task(start: str) -> bool:
    """Whether JSON that begins so holds tasks. The first may go on beyond `start`."""
    try:
        first = json.JSONDecoder().raw_decode(start.lstrip("[ \t\r\n"))[0]
    except (ValueError, RecursionError):
        return bool(_REGION.search(start) or re.match(r'[\s\[]*\{\s*"data"\s*:\s*\{', start))
    if not isinstance(first, dict) or not isinstance(first.get("data"), dict) or first.keys() & {"text", *WORD_FIELDS}:
        return False
    return "text" in first["data"] or any(isinstance(first.get(key), list) for key in (*_ANNOTATIONS, "predictions"))


def read_label_studio(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    """Predictions are never mixed with annotations: they are read only if no task has been annotated."""
    tasks = [_Task(record) for record in read_records(lines, file.path)]
    is_annotated, wanted = any(task.annotations for task in tasks), file.options.annotators
    if not is_annotated and any("updated_at" in task.fields for task in tasks):
        log.warning("%s: no task is annotated; reading the predictions, where the export has them", file.path)
    doubts = Doubts()
    for task in tasks:
        if not is_annotated:
            yield task.document(task.latest_prediction(), task.fields, Annotation(file, doubts))
        elif chosen := task.annotation_by(wanted):
            annotation = Annotation(file, doubts)
            annotation.extras["other annotations of a task"] = len(task.annotations) - 1
            kept = {key: [chosen] if key in _ANNOTATIONS else value for key, value in task.fields.items()}
            yield task.document(chosen, kept, annotation)
        else:
            lack = "were skipped" if task.annotations and not task.versions() else "lack annotation"
            doubts.add(f"tasks left out because they {lack}" + f" by {' or '.join(wanted)}" * bool(wanted), task.id)
    if tasks and not file.document_count:
        raise file.error(None, nothing_by(wanted, {name for task in tasks for name in task.versions()}))
    doubts.report(file.path)


class _Task:
    def __init__(self, record: Record | FormatError) -> None:
        if isinstance(record, FormatError):
            raise record
        self.record, self.fields = record, record.fields
        self.id = str(self.fields.get("id", f"on line {record.line}"))
        if not isinstance(self.fields.get("data"), dict):
            raise self.error("has no object 'data'; export the project as JSON, not as JSON-MIN")
        self.data: Json = self.fields["data"]
        self.annotations = [each for key in _ANNOTATIONS for each in self._objects(self.fields, key)]

    def error(self, cause: str) -> FormatError:
        return self.record.error(f"task {self.id} {cause}" if "id" in self.fields else f"the task {cause}")

    def versions(self) -> dict[str, Json]:
        """Each annotator's latest annotation that is not cancelled."""
        kept = [each for each in self.annotations if not any(map(each.get, ["was_cancelled", "skipped"]))]
        kept.sort(key=lambda each: str(each.get("updated_at") or ""))
        truths = [each for each in kept if each.get("ground_truth")]
        return {_annotator(each): each for each in kept} | ({CURATED: truths[-1]} if truths else {})

    def annotation_by(self, wanted: tuple[str, ...]) -> Json | None:
        versions = self.versions()
        try:
            name = choose_annotator(versions, wanted)
        except UndecidedError as error:
            raise self.error(str(error)) from None
        return None if name is None else versions[name]

    def latest_prediction(self) -> Json:
        """An export may list only their numbers."""
        predictions = self.fields.get("predictions")
        whole = [each for each in predictions if isinstance(each, dict)] if isinstance(predictions, list) else []
        return whole[-1] if whole else {}

    def document(self, version: Json, content: Json, annotation: Annotation) -> Document:
        results = self._objects(version, "result")
        regions, features = self._regions(results, annotation)
        text, spans = self._text_under(regions, [str(each.get("to_name")) for each in results if "to_name" in each])
        for key, parts in spans.items():
            annotation.add_span(key, parts, features[key])
        for relation in (each for each in results if each.get("type") == "relation"):
            labels = relation.get("labels")
            labels = labels if isinstance(labels, list) and labels else [""]
            if any(annotation.takes_link(str(label)) for label in labels):
                ends = [str(relation.get("from_id")), str(relation.get("to_id"))]
                if missing := next((end for end in ends if end not in spans), None):
                    raise self.error(f"has a relation with the region {shorten(missing)}, which it lacks")
                annotation.link(ends)
        ours = {key: each for key, each in self.data.items() if type(each) in (str, int) and not has_half_pair(each)}
        name = next((key for key in NAME_FIELDS if key in ours), None)
        language, genre = language_code(str(ours.get("language", ""))), ours.get("genre")
        used = {name, "language", "genre", *(key for key, value in ours.items() if value is text)}
        annotation.extras.update(f"fields {shorten(key)}" for key in self.data if key not in used)
        return annotation.document(
            self.record.line,
            str(ours[name]) if name else f"task-{self.id}" if "id" in self.fields else None,
            text,
            content,
            language=language and str(ours["language"]),
            genre=None if genre is None else str(genre),
        )

    def _regions(
        self, results: list[Json], annotation: Annotation
    ) -> tuple[dict[Hashable, Quoted], dict[Hashable, dict[str, str]]]:
        """A region has a result for each control that says something about it."""
        regions: dict[Hashable, Quoted] = {}
        features: dict[Hashable, dict[str, str]] = {}
        for number, result in enumerate(results):
            value, kind = result.get("value"), str(result.get("type"))
            if not isinstance(value, dict) or "start" not in value:
                annotation.extras["results that are no spans"] += kind != "relation"
                continue
            if not all(type(value.get(key)) in (int, float) and value[key] % 1 == 0 for key in ("start", "end")):
                raise self.error(f"has a region of type {shorten(kind)} that is no span of a <Text> tag")
            key, quote = str(result.get("id", number)), value.get("text")
            region = Quoted(((int(value["start"]), int(value["end"])),), quote if isinstance(quote, str) else None)
            if regions.setdefault(key, region).parts != region.parts:
                raise self.error(f"has two regions with the id {shorten(key)}")
            said = value.get("text" if kind == "textarea" else kind)
            feature = LABEL if kind == "labels" else str(result.get("from_name"))
            features.setdefault(key, {})
            if said not in (None, []):
                features[key][feature] = " ".join(map(str, said)) if isinstance(said, list) else str(said)
        return regions, features

    def _text_under(self, regions: dict[Hashable, Quoted], tags: list[str]) -> tuple[str, dict[Hashable, Parts]]:
        """Only the project's config names the field with the text. It is the likeliest one that the regions fit."""
        texts = {key: value for key, value in self.data.items() if isinstance(value, str)}
        named = {*tags, "text"}
        faults = []
        for key in sorted(texts, key=lambda key: (key not in named, -len(texts[key]))):
            if _ADDRESS.fullmatch(texts[key]):
                faults.append(f"has only the address of its text; put the text itself into the field {shorten(key)}")
                if not any(region.quote for region in regions.values()):
                    break
                continue
            if has_half_pair(texts[key]):
                raise self.record.error(HALF_PAIR)
            try:
                return texts[key], locate(regions, texts[key])
            except MisplacedError as error:
                faults.append(f"has a misplaced region {shorten(error.key)}: {error.cause}")
        raise self.error(faults[0] if faults else "has no text in its 'data'")

    def _objects(self, owner: Json, key: str) -> list[Json]:
        if not is_list_of(value := owner.get(key) or [], dict):
            raise self.error(f"must have a list of objects in {key!r}, found {shorten(value)}")
        return value


def _annotator(annotation: Json) -> str:
    user = annotation.get("completed_by", "unknown")
    return str(user.get("email") or user.get("id") if isinstance(user, dict) else user)

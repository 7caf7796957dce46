"""The task of `resolve`, and what it shares with `rewrite`."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_coref.api.batches.entries import Entry, Input
from fairseq_coref.api.batches.task import Done, Outcome, Task, Worker
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.builder import InputFile
from fairseq_coref.documents.folders import files_to_read
from fairseq_coref.documents.formats.jsonl.beyond_spans import fields_beyond_spans, in_written_order, split_off
from fairseq_coref.documents.formats.jsonl.clusters import SCORES_FIELD
from fairseq_coref.documents.formats.jsonl.fields import NO_WORDS
from fairseq_coref.documents.formats.jsonl.reader import Doubts, read_record
from fairseq_coref.documents.formats.jsonl.records import Record, spell
from fairseq_coref.documents.formats.jsonl.writer import line_of, own_fields
from fairseq_coref.documents.names import comparable_name
from fairseq_coref.documents.reading import require_turns, twin_error
from fairseq_coref.documents.reduction import without_guessed_heads
from fairseq_coref.documents.writing import Output, checked
from fairseq_coref.documents.zeros import Zero, add_zeros, with_nodes_as, without_added_zeros, zeros_in_text
from fairseq_coref.errors import AnyPath, FormatError, InputError
from fairseq_coref.output import write_text

if TYPE_CHECKING:
    from fairseq_coref.api.resolver import Resolver
    from fairseq_coref.api.results import Result

_USUAL_MAX_TOKENS = 8192
_STANDARD_OUTPUT = Output("-", "jsonl")


@dataclass(frozen=True, kw_only=True)
class ResolverTask(Task):
    options: Mapping[str, Any] = field(default_factory=dict)  # those of `Resolver.resolve`
    layout: str | None = None  # by default a file's name tells it, and a record's text is plain

    def __post_init__(self) -> None:
        object.__setattr__(self, "layout", self.layout or self.reading.layout)
        object.__setattr__(self, "reading", replace(self.reading, layout=self.layout))

    def load(self) -> Worker:
        from fairseq_coref.api.resolver import Resolver

        return partial(self.work, Resolver.load(self.model, **self.loading))

    def work(self, resolver: Resolver, entries: Sequence[Entry]) -> Iterator[Outcome]:
        raise NotImplementedError

    def models(self) -> list[AnyPath]:
        return [self.model, *filter(None, map(self.loading.get, ["encoder", "layer_cache"]))]

    @property
    def max_tokens(self) -> int:
        return self.options.get("max_tokens") or _USUAL_MAX_TOKENS

    def outcomes(
        self,
        entries: Sequence[Entry],
        read: Callable[[Entry], Document],
        resolve: Callable[..., Iterator[Any]],
        write: Callable[[Entry, Any], Done],
    ) -> Iterator[Outcome]:
        documents = [self.attempt(read, entry) for entry in entries]
        results = resolve((each for each in documents if isinstance(each, Document)), **self.options)
        for entry, document in zip(entries, documents, strict=True):
            if isinstance(document, FormatError):
                yield document
            else:
                result = next(results)
                yield self.attempt(lambda each, result=result: write(each, result), entry)  # type: ignore[misc]


@dataclass(frozen=True, kw_only=True)
class Resolve(ResolverTask):
    """Find each document's entities."""

    scores: bool = False  # add each entity's main mention and its mentions' scores
    format: str | None = None  # of the output; by default its name tells it
    output: Output = _STANDARD_OUTPUT  # the job sets it

    doing = "resolving"

    def files_in(self, folder: Path) -> list[Path]:
        return super().files_in(folder) if self.text_field else files_to_read(folder, self.reading)

    def writing(self, inputs: list[Input], output: str) -> Task:
        format = (target := Output.named(output, self.format)).format
        if output == "-" and format != "jsonl":
            raise InputError(f"only JSON lines go to standard output; name a file for {format} with -o")
        if self.scores and format != "jsonl":
            raise InputError(f"{output}: only JSON lines have a place for --scores")
        return replace(self, output=target)

    def writes_folder(self) -> bool:
        return self.output.is_folder

    def checked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        doubts, has_mentions = Doubts(), False
        with closing(_Twins()) as twins:
            for number, entry in enumerate(entries):
                if number and self.output.holds_one_document:
                    raise self.output.too_many()
                found = self.attempt(partial(self._document, doubts=doubts), entry)
                if isinstance(found, FormatError):
                    entry = entry._replace(content=found)
                else:
                    has_mentions = has_mentions or bool(found.entities)
                    if not self.text_field:
                        twins.refuse(entry.file, found)
                yield entry
        doubts.report()
        if self.options.get("given_mentions") and not has_mentions:
            raise InputError("--gold-mentions: the input has no mentions")

    def work(self, resolver: Resolver, entries: Sequence[Entry]) -> Iterator[Outcome]:
        return self.outcomes(entries, self._document, resolver if self.scores else resolver.resolve, self._written)

    def finish(self, written: Path, final: Path, entries: Iterable[Entry], notes: Counter[str]) -> Path:
        """A CoNLL-U file numbers its entities and sentences throughout, so the columns are written in one go."""
        if self.output.format == "jsonl":
            return super().finish(written, final, entries, notes)
        documents = (each for each in map(partial(self.attempt, self._document), entries) if isinstance(each, Document))
        if self.output.is_folder:
            final.mkdir(exist_ok=True)
        with written.open(encoding="utf-8") as saved:
            resolved = (_loaded(each, line) for each, line in zip(documents, saved, strict=True))
            beside = self.output.save(resolved, final, notes)
        for place, content in self.output.missing(beside).items():
            write_text(place, [content.decode()])
        return final

    def _document(self, entry: Entry, doubts: Doubts | None = None) -> Document:
        """With `doubts`, it is only checked, and its raw text may be one word."""
        if isinstance(content := entry.content, Document):
            return content
        if not isinstance(content, Record) or self.text_field:
            return self.text_document(entry, only_check=doubts is not None)
        file = InputFile(content.path, "jsonl", self.reading, entry.name)
        try:
            document, its_doubts = read_record(content, file, self.id_of(content), only_check=doubts is not None)
        except FormatError as fault:
            raise content.error(
                fault.cause + "; --text-field names another" * fault.cause.startswith(NO_WORDS)
            ) from None
        require_turns(document, file)
        if doubts:
            doubts.add(content, its_doubts)
        return document

    def _written(self, entry: Entry, result: Any) -> Done:
        document = checked(result.document if self.scores else result)
        if not self.options.get("given_mentions") and self.output.format != "conllu":
            document = without_guessed_heads(document)
        record, losses = entry.content if self.text_field else None, Counter[str]()
        if self.output.format != "jsonl":
            if isinstance(record, Record):
                losses["other fields dropped"] = len(record.fields.keys() - {self.text_field, self.id_field})
            return Done(_saved(document) + "\n", losses)
        more = {SCORES_FIELD: _scored_entities(result)} if self.scores else {}
        if not isinstance(record, Record):
            return Done(line_of(document, losses, **more) + "\n", losses)
        of_spans, beyond = split_off(document, losses)
        ours, record = own_fields(of_spans) | beyond | more, record.without(fields_beyond_spans(record.fields))
        added: dict[str, Any] = {} if "doc_key" in record.fields else {"doc_key": document.name}
        keys = ["sentences", "clusters", "char_clusters", "layout", *beyond, *more]
        added |= {record.free_name(key): ours[key] for key in keys if key in ours}
        return Done(record.with_fields(added) + "\n", losses)


class _Twins:
    """Refuses a document that is in two files of a folder. What it has seen is kept on disk, not in memory."""

    def __init__(self) -> None:
        self._seen = sqlite3.connect("")
        self._seen.execute("CREATE TABLE seen (digest BLOB PRIMARY KEY, file TEXT) WITHOUT ROWID")

    def refuse(self, file: Input, document: Document) -> None:
        if file.folder is None or not document.words:
            return
        letters = "".join("".join(document.real_words).split())
        digest = hashlib.sha256(spell([file.folder, comparable_name(document.name), letters]).encode()).digest()
        self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (digest, json.dumps(file.name)))
        first = json.loads(self._seen.execute("SELECT file FROM seen WHERE digest = ?", (digest,)).fetchone()[0])
        if first != file.name:
            raise twin_error(Path(file.folder), document.name, Path(first), Path(file.name))

    def close(self) -> None:
        self._seen.close()


def _scored_entities(result: Result) -> list[dict[str, Any]]:
    """Numbered as in `clusters` and `zeros`, and in the words of `sentences`, which has no empty nodes."""
    document = result.document
    entities = result.with_document(with_nodes_as(document, added=True)).entities
    by_first = {chain.mentions[0]: entity for chain, entity in zip(result.chains, entities, strict=True)}
    scored = [by_first[min(entity.mentions)].to_dict() for entity in in_written_order(document)]
    for number, entity in enumerate(scored):
        for mention in [entity["main"], *entity["mentions"]]:
            mention["entity"] = number
    return scored


def _saved(document: Document) -> str:
    """What resolving gave a document: its added zeros, and its entities, whose indices count those."""
    zeros = list(zeros_in_text(document).values()) if document.added_words else []
    entities = [[[(m.word_ranges, m.head_word) for m in e.mentions], e.name, e.type] for e in document.entities]
    return spell([zeros, entities])


def _loaded(document: Document, line: str) -> Document:
    zeros, entities = json.loads(line)
    document, _, _ = add_zeros(without_added_zeros(document), [Zero(*each) for each in zeros])
    return document.with_entities(
        [
            Entity([Mention(tuple(map(tuple, ranges)), head) for ranges, head in mentions], name, type)
            for mentions, name, type in entities
        ]
    )

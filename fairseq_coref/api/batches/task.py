"""What a job does to each document. A task holds only settings, so it can be compared, and sent to other machines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from fairseq_coref.api.batches.entries import BOM, Entry, Input
from fairseq_coref.documents import Document, ReadOptions
from fairseq_coref.documents.builder import InputFile, shorten
from fairseq_coref.documents.folders import files_under
from fairseq_coref.documents.formats.detection import format_from_name
from fairseq_coref.documents.formats.jsonl.fields import NAME_FIELDS
from fairseq_coref.documents.formats.jsonl.reader import read_record
from fairseq_coref.documents.formats.jsonl.records import Record, spell
from fairseq_coref.documents.formats.text import read_text
from fairseq_coref.errors import AnyPath, FormatError, InputError
from fairseq_coref.output import save_as_named


class Done(NamedTuple):
    text: str  # to write for one entry
    notes: Mapping[str, int] = {}  # what was lost on the way, counted by kind


Outcome = Done | FormatError
Worker = Callable[[Sequence[Entry]], Iterator[Outcome]]  # an outcome for each entry, in order


@dataclass(frozen=True)
class Task:
    model: AnyPath
    _: KW_ONLY
    text_field: str | None = None  # says that the inputs are JSON lines, whose other fields are the user's own
    id_field: str | None = None
    reading: ReadOptions = field(default_factory=lambda: ReadOptions(accept_raw_text=True))
    loading: Mapping[str, Any] = field(default_factory=dict)  # keywords for the model's `load`

    doing: ClassVar[str]  # for the progress bar

    def load(self) -> Worker:
        raise NotImplementedError

    def models(self) -> list[AnyPath]:
        """All that `load` reads."""
        raise NotImplementedError

    @property
    def max_tokens(self) -> int:
        """About how many subwords go through the model at once."""
        raise NotImplementedError

    def files_in(self, folder: Path) -> list[Path]:
        if files := [file for file in files_under(folder) if format_from_name(file.name) == "jsonl"]:
            return files
        raise InputError(f"{folder}: holds no files of JSON lines")

    def options_for(self, file: Input) -> ReadOptions:
        return replace(self.reading, format="jsonl") if self.text_field else self.reading

    def writing(self, inputs: list[Input], output: str) -> Task:
        """The task as it must be for this output, which it may refuse."""
        return self

    def writes_folder(self) -> bool:
        return False

    def check(self, entry: Entry) -> None:
        """Raise what can be known without the model: a `FormatError` for this entry, any other error for the job."""
        raise NotImplementedError

    def checked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return (entry._replace(content=self.attempt(self.check, entry) or entry.content) for entry in entries)

    def finish(self, written: Path, final: Path, entries: Iterable[Entry], notes: Counter[str]) -> Path:
        """The output, from all that the worker has written. It is made at `final`, which has the output's name."""
        if not final.name.lower().endswith(".gz"):
            return written
        with written.open("rb") as lines:
            save_as_named(lines, final, final.name)
        return final

    def attempt(self, step: Callable[[Entry], Any], entry: Entry) -> Any:
        """What the step gives, or the entry's fault."""
        if isinstance(entry.content, FormatError):
            return entry.content
        try:
            return step(entry)
        except FormatError as fault:
            return self.blamed(entry, fault.cause, fault.line)

    def blamed(self, entry: Entry, cause: str, line: int | None = None) -> FormatError:
        """`line` counts within a text. A record has its own, and its id."""
        if not isinstance(record := entry.content, Record):
            return FormatError(entry.file.name, line, cause)
        id = record.fields.get(self.id_field) if self.id_field else None
        return record.error(cause if id is None else f"{cause} ({self.id_field} {shorten(id)})")

    def text_of(self, record: Record) -> str:
        self.id_of(record)
        return record.text(self.text_field or "text")

    def refuse_replacing_ids(self, output_field: str | None) -> None:
        if output_field and output_field == self.id_field:
            raise InputError(f"--output-field {output_field} is also --id-field, so the ids would be lost")

    def id_of(self, record: Record) -> str | None:
        return record.id(self.id_field) if self.id_field else None

    def text_document(self, entry: Entry, only_check: bool = False, layout: str | None = None) -> Document:
        """Of a whole text, or of a record's. Only fields that tell about that text are read beside it.

        `only_check` finds the same faults sooner, by taking the text for a single word. `layout` is a record's own.
        """
        if isinstance(content := entry.content, str):
            text, file = content.removeprefix(BOM), InputFile(entry.file.name, "text", self.reading, entry.name)
            return next(read_text([text], file, only_check))
        assert isinstance(content, Record)
        wanted = [*NAME_FIELDS, "language", "genre", self.reading.clusters_field]
        fields = {key: value for key, value in content.fields.items() if key in wanted}
        record = Record(content.path, content.line, fields | {"text": self.text_of(content)}, spell(fields))
        options = replace(self.reading, format="jsonl", layout=self.reading.layout or layout)
        file = InputFile(content.path, "jsonl", options, entry.name)
        return read_record(record, file, self.id_of(content), only_check)[0]

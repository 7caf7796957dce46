"""The task of `rewrite`."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fairseq_coref.api.batches.entries import BOM, Entry, Input
from fairseq_coref.api.batches.resolving import ResolverTask
from fairseq_coref.api.batches.task import Done, Outcome, Task
from fairseq_coref.documents import Document, ReadOptions
from fairseq_coref.documents.builder import MARKUP
from fairseq_coref.documents.folders import files_under
from fairseq_coref.documents.formats.detection import format_from_name, is_named_as_text
from fairseq_coref.documents.formats.jsonl.records import Record, spell
from fairseq_coref.documents.formats.text import markup_of
from fairseq_coref.errors import InputError

if TYPE_CHECKING:
    from fairseq_coref.api.resolver import Resolver
    from fairseq_coref.api.results import Result

_NO_JSON_LINES = (".csv", ".tsv", ".xlsx", ".parquet", ".md", ".html", ".zip", ".zst", ".bz2", ".xz")


@dataclass(frozen=True, kw_only=True)
class Rewrite(ResolverTask):
    """Put names in place of pronouns."""

    min_score: float | None = None
    edits: bool | None = None  # whether to list them; by default only JSON lines do
    output_field: str | None = None  # by default the text field itself
    texts_as: Literal["records", "text", "files"] = "records"  # the inputs and the output's name tell it

    doing = "rewriting"

    def __post_init__(self) -> None:
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise InputError(f"--min-score must be from 0 to 1, not {self.min_score}")
        if self.output_field == "edits":
            raise InputError("--output-field edits is where the edits go; name another field for the text")
        self.refuse_replacing_ids(self.output_field)
        super().__post_init__()

    def files_in(self, folder: Path) -> list[Path]:
        """Its texts and its JSON lines. A `.json` file is more often something else."""
        if self.text_field or self.reading.format == "jsonl":
            return super().files_in(folder)
        files = files_under(folder)
        records = [file for file in files if format_from_name(file.name) == "jsonl" and ".json" not in file.suffixes]
        texts = [file for file in files if is_named_as_text(file.name)]
        if chosen := texts if self.reading.format == "text" else records or texts:
            return chosen
        raise InputError(f"{folder}: holds no text, Markdown, HTML or JSON lines")

    def options_for(self, file: Input) -> ReadOptions:
        options = super().options_for(file)
        return replace(options, format=options.format or "text") if markup_of(file.name) else options

    def writing(self, inputs: list[Input], output: str) -> Task:
        format = format_from_name(output)
        if format not in (None, "jsonl"):
            raise InputError(f"{output}: rewriting gives text or JSON lines, not a corpus")
        are_records = self.text_field or all(format_from_name(file.name) == "jsonl" for file in inputs)
        is_alone = len(inputs) == 1 and not inputs[0].folder and not output.endswith(("/", os.sep))
        if format or are_records or self.edits or (output == "-" and not is_alone):
            if output.endswith(("/", os.sep)) or output.lower().endswith(_NO_JSON_LINES):
                raise InputError(f"{output}: the output is one file of JSON lines; end its name in .jsonl or .jsonl.gz")
            return replace(self, texts_as="records")
        if self.output_field or self.id_field:
            flag = "--output-field" if self.output_field else "--id-field"
            raise InputError(f"{flag} is for JSON lines; if {inputs[0].name} is that, pass --text-field")
        if is_alone:
            return replace(self, texts_as="text")
        sources: dict[str, str] = {}
        for file in inputs:
            if (first := sources.setdefault(_place_of(file), file.name)) != file.name or file.path == "-":
                cause = "has no name" if file.path == "-" else f"has the same name as {first}"
                raise InputError(f"{file.name}: {cause} in the folder {output}; write a .jsonl file")
        return replace(self, texts_as="files")

    def writes_folder(self) -> bool:
        return self.texts_as == "files"

    def check(self, entry: Entry) -> None:
        content = entry.content
        if isinstance(content, Document):
            raise InputError(f"{entry.file.name}: is a corpus; to rewrite it as text, pass --input-format text")
        if isinstance(content, Record) and self.writes_folder():
            raise InputError(f"{entry.file.name}: is JSON lines, so the output must be a .jsonl file")
        if isinstance(content, str) and (field := self.output_field) in ("id", "file"):
            raise InputError(f"--output-field {field} is where a text's {field} goes; name another field for the text")
        self._document(entry, only_check=True)

    def work(self, resolver: Resolver, entries: Sequence[Entry]) -> Iterator[Outcome]:
        return self.outcomes(entries, self._document, resolver, self._written)

    def finish(self, written: Path, final: Path, entries: Iterable[Entry], notes: Counter[str]) -> Path:
        if not self.writes_folder():
            return super().finish(written, final, entries, notes)
        with written.open(encoding="utf-8") as lines:
            for place, text in map(json.loads, lines):
                (final / place).parent.mkdir(parents=True, exist_ok=True)
                (final / place).write_bytes(text.encode())
        return final

    def _document(self, entry: Entry, only_check: bool = False) -> Document:
        layout = entry.content.fields.get("layout") if isinstance(entry.content, Record) else None
        return self.text_document(entry, only_check, layout if layout in MARKUP else None)

    def _written(self, entry: Entry, result: Result) -> Done:
        # The model reads a transcript as plain text, but the markup of its file must stay whole.
        layout = self.layout or (markup_of(entry.file.name) if isinstance(entry.content, str) else None)
        rewriting = result.rewrite(min_score=self.min_score, layout=layout)
        edits = {} if self.edits is False else {"edits": rewriting.to_dict()["edits"]}
        if isinstance(content := entry.content, Record):
            changes = {self.output_field or self.text_field or "text": rewriting.text}
            return Done(content.with_fields(changes | {content.free_name(key): edits[key] for key in edits}) + "\n")
        if self.texts_as == "records":
            fields = {"id": entry.name, "file": entry.file.name, self.output_field or "text": rewriting.text}
            return Done(spell(fields | edits) + "\n")
        text = BOM * str(content).startswith(BOM) + rewriting.text
        return Done(text if self.texts_as == "text" else spell([_place_of(entry.file), text]) + "\n")


def _place_of(file: Input) -> str:
    return str(file.relative).removesuffix(".gz")

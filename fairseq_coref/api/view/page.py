"""One HTML file that needs nothing else: page.html, with its style sheet and scripts inside."""

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from importlib.resources import files
from itertools import groupby

from fairseq_coref.api.view.comparison import compare
from fairseq_coref.api.view.layout import Piece, Row, direction, rows_of
from fairseq_coref.api.view.lettering import visible
from fairseq_coref.api.view.markup import html_of, hue
from fairseq_coref.api.view.naming import contracted_spellings, entity_names
from fairseq_coref.api.view.picture import Mark, Picture
from fairseq_coref.documents import Document
from fairseq_coref.errors import InputError
from fairseq_coref.metrics import Settings, Tally, in_key_order

MAX_WORDS = 3_000_000
_SECTION_WORDS = 500  # the browser lays out only the sections that are in sight
_EMPTY_WORD = '<i data-empty="{}"></i>'


def to_html(
    documents: Document | Iterable[Document],
    *,
    gold: Document | Iterable[Document] | None = None,
    settings: Settings | None = None,
    title: str | None = None,
) -> str:
    """A whole page that shows the documents' entities.

    Args:
        gold: The same texts with the right entities. The page then shows both, and marks the errors.
        settings: How mentions are matched with the gold ones; by default as by the official scorer for their format.
        title: By default the first document's name.
    """
    documents = [documents] if isinstance(documents, Document) else documents
    if gold is None:
        return page_of(map(Picture.of, documents), title)
    keys = [gold] if isinstance(gold, Document) else list(gold)
    settings = settings or (Settings.official(keys[0]) if keys else Settings())
    return page_of(compare(keys, in_key_order(keys, documents), settings), title, settings)


def page_of(pictures: Iterable[Picture], title: str | None, settings: Settings | None = None) -> str:
    from jinja2 import Environment, StrictUndefined  # the other renderers start faster without it

    articles = [_Article(picture) for picture in _within_limit(pictures)]
    if not articles:
        raise InputError("there is no document to show")
    template, style = _resource("page.html"), _resource("page.css")
    script = "\n".join(['"use strict";', *map(_resource, ("search.js", "reader.js", "panel.js", "page.js"))])
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined)
    environment.filters.update(visible=visible, hue=hue, counted=_counted)
    return environment.from_string(template).render(
        title=title or articles[0].document.name,
        articles=articles,
        settings=settings,
        total=sum((article.picture.tally or Tally() for article in articles), Tally()),
        style=style,
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _within_limit(pictures: Iterable[Picture]) -> Iterator[Picture]:
    words = 0
    for picture in pictures:
        if (words := words + len(picture.document.words)) > MAX_WORDS:
            raise InputError(f"a page holds at most {MAX_WORDS:,} words; view fewer documents at a time")
        yield picture


def _counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


@dataclass(frozen=True)
class _Entry:
    """A line of the entity list."""

    number: int
    name: str
    file_id: str | None
    sizes: list[int]  # in each layer
    faults: list[str]


class _Article:
    """What the template asks of a picture."""

    def __init__(self, picture: Picture) -> None:
        self.picture, self.document = picture, picture.document
        self.direction = direction("".join(self.document.words[:_SECTION_WORDS]))
        self.verdicts = [Counter(mark.verdict for mark in layer.marks) for layer in picture.layers]

    def entries(self) -> list[_Entry]:
        """The largest entities come first. Each has its gold name, if there is any."""
        names: dict[int, tuple[str, str | None]] = {}
        for layer in self.picture.layers:
            entities = [each for each in layer.document.entities if each.mentions]
            numbers = dict.fromkeys(mark.number for mark in layer.marks)
            for number, entity, name in zip(numbers, entities, entity_names(layer), strict=True):
                names.setdefault(number, (name, entity.name))
        sizes = [Counter(mark.number for mark in layer.marks) for layer in self.picture.layers]
        faults = self.picture.faults or {}
        entries = [_Entry(n, *names[n], [each[n] for each in sizes], faults.get(n, [])) for n in names]
        return sorted(entries, key=lambda entry: -max(entry.sizes))

    def sections(self) -> Iterator[list[tuple[Row, list[str]]]]:
        """Rows, each with the HTML of its cells."""
        marks = (mark for layer in self.picture.layers for mark in layer.marks)
        spellings = dict(each for layer in self.picture.layers for each in contracted_spellings(layer))
        tags = partial(_tags, {mark: index for index, mark in enumerate(marks)}, spellings)
        for _, rows in groupby(rows_of(self.picture), lambda row: row.first_word // _SECTION_WORDS):
            yield [(row, [html_of(cell, tags, _EMPTY_WORD) for cell in row.cells]) for row in rows]


def _tags(ids: dict[Mark, int], spellings: dict[Mark, str], piece: Piece, height: int) -> tuple[str, str]:
    """The style sheet draws labels and empty nodes from attributes, so that finding and copying meet only the text."""
    mark = piece.mark
    classes = {
        f"h{height}": height,
        "resumed": not piece.is_first,
        "cut": not piece.is_last,
        "alone": mark.is_alone,
        mark.verdict or "": mark.verdict,
    }
    attributes = {
        "class": " ".join(name for name, applies in classes.items() if applies),
        "style": f"--hue:{hue(mark.number)}",
        "data-entity": mark.number,
        "data-id": ids[mark],
        "data-partner": ids[mark.partner] if mark.partner else "",
        "data-remark": mark.remark if piece.is_last else "",
        "data-spelling": escape(spellings.get(mark, "")) if piece.is_first else "",
    }
    return "<mark" + "".join(f' {name}="{value}"' for name, value in attributes.items() if value != "") + ">", "</mark>"

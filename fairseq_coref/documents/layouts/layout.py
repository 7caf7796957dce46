"""A source with its prose found. All else comes back character for character."""

from bisect import bisect_left, bisect_right
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar

import regex

from fairseq_coref import languages
from fairseq_coref.documents.layouts.blocks import Blocks, Kind, Piece, Syntax
from fairseq_coref.documents.layouts.patterns import STAND_IN, UNSPACED
from fairseq_coref.documents.layouts.placing import phrases, placed, pronoun_hints
from fairseq_coref.documents.layouts.sentences import Sentence, SentenceReader
from fairseq_coref.errors import FormatError

MAX_SOURCE_CHARS = 100_000_000
_LETTER = regex.compile(rf"{STAND_IN}(*SKIP)(*FAIL)|\p{{L}}")
_NEEDS_NO_SPACE = regex.compile(rf"[{UNSPACED}\u3000-\u303f\uff00-\uffef]")


class Layout:
    """A subclass reads `view`: the source, as long as it, with every line ending as LF and no byte-order mark."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    syntax = Syntax.of()
    has_documents: ClassVar[bool] = False  # which end at blank lines; any other source is one document
    splits_sentences: ClassVar[bool] = True
    filler: ClassVar[str] = ""

    def __init__(self, source: str, name: str, verbatim: bool) -> None:
        self.source, self.name, self.verbatim = source, name, verbatim
        if len(source) > MAX_SOURCE_CHARS:
            raise FormatError(name, None, f"the text is longer than {MAX_SOURCE_CHARS:,} characters")
        view = regex.sub(r"\r++\n", lambda ending: "\n".ljust(len(ending[0])), source) if "\r\n" in source else source
        view = view.replace("\r", " " if "\n" in view else "\n")
        self.view = regex.sub(r"(?m)(?<=^ ?)\ufeff", " ", view)
        self._line_starts = [
            0,
            *(each.end() for each in regex.finditer(r"\r*+\n" if "\n" in source else r"\r", source)),
        ]
        blocks = Blocks(self.view, self.syntax)
        self.read(blocks)
        blocks.end()
        self.view, self.blocks = blocks.view, blocks.done

    def read(self, blocks: Blocks) -> None:
        raise NotImplementedError

    def lines(self) -> Iterator[tuple[int, int]]:
        """Each line's offsets, without its ending or a byte-order mark."""
        for start in self._line_starts:
            end = self.view.find("\n", start)
            yield start + self.source.startswith("\ufeff", start), len(self.view) if end < 0 else end

    def line_of(self, char: int) -> int:
        return bisect_right(self._line_starts, char)

    def error(self, char: int, cause: str) -> FormatError:
        return FormatError(self.name, self.line_of(char), cause)

    def prose_spans(self) -> list[tuple[int, int]]:
        """The offsets of the stretches of the source that are plain prose, with no markup, code or address in them."""
        pieces = (piece for block in self.blocks for piece in block.pieces if piece.kind is Kind.TEXT)
        return [(piece.start_char, piece.end_char) for piece in pieces]

    def sentences(self, language: str) -> list[Sentence]:
        read = SentenceReader(self.source, self.view, language, not self.verbatim, self.splits_sentences)
        return [each for block in self.blocks for each in read(block) if self.verbatim or _LETTER.search(each.text)]

    def rebuilt(
        self,
        sentences: Sequence[Sentence],
        translations: Sequence[str],
        translate: Callable[[list[str]], Iterable[str]],
        target: str,
    ) -> str:
        """The source with a translation for each sentence, in the language `target`.

        `translate` is given phrases that have tags around them.
        """
        rows = zip(sentences, translations, strict=True)
        changed = [(sentence, text) for sentence, text in rows if text.strip() and text != sentence.text]
        hints: dict[str, str] = {}
        for _ in range(2):  # the first answers raise further questions
            wanted = dict.fromkeys(each for row in changed for each in phrases(*row, hints, self.source))
            if asked := [each for each in wanted if each not in hints and _LETTER.search(each)]:
                hints.update(zip(asked, translate(asked), strict=True))
        parts, done, choice = list[str](), 0, languages.language(target).pronoun_choice
        labels = [piece for block in self.blocks for piece in block.pieces if piece.kind is Kind.CLOSE and piece.text]
        for sentence, text in changed:
            gap = self._between(done, sentence.start_char, labels)
            if parts and not gap and not _NEEDS_NO_SPACE.match(text):
                gap = " "
            own = ChainMap(pronoun_hints(sentence, text, choice, self.source) if choice else {}, hints)
            parts += [gap, placed(sentence, text, own, self.source, self.filler)]
            done = sentence.end_char
        return self.finished("".join([*parts, self._between(done, len(self.source), labels)]))

    def _between(self, start: int, end: int, labels: list[Piece]) -> str:
        """The source after a changed sentence. A link that closes there has lost the text that was its label."""
        at = bisect_left(labels, start, key=lambda each: each.start_char)
        closer = labels[at] if at < len(labels) else None
        if closer and closer.partner and closer.partner.start_char < start and closer.end_char <= end:
            return self.source[start : closer.start_char] + closer.text + self.source[closer.end_char : end]
        return self.source[start:end]

    def finished(self, text: str) -> str:
        return text

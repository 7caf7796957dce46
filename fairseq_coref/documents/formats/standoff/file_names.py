"""Where each document has a file of its own, only the file's name can hold the document's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from fairseq_coref.documents.document import Document

_SLASH = "~"
_UNSAFE = re.compile(r"""[\x00-\x1f\x7f\\<>:"|?*#%&{}$!'@+`=]|^[.\s]|^$""")  # on some system, or for INCEpTION
_MAX_BYTES = 200


def with_stems(documents: Iterable[Document], losses: Counter[str]) -> Iterator[tuple[str, Document]]:
    """A stem for each document's file. They differ in more than case."""
    uses: Counter[str] = Counter()
    for document in documents:
        safe = _UNSAFE.sub("_", document.name.replace("/", _SLASH))
        stem = base = safe.encode(errors="replace")[:_MAX_BYTES].decode(errors="ignore")
        while uses[stem.casefold()]:
            uses[base.casefold()] += 1
            stem = f"{base}-{uses[base.casefold()]}"
        uses[stem.casefold()] += 1
        losses["document names respelled to be file names"] += name_from_stem(stem) != document.name
        yield stem, document


def name_from_stem(stem: str) -> str:
    return stem.replace(_SLASH, "/")

"""NTREX-128's English news and its German and French translations, line by line."""

import logging
from pathlib import Path

from fairseq_coref.documents import read_lines
from fairseq_coref.errors import InputError
from fairseq_coref.tools.download.fetching import Fetcher, Repository

log = logging.getLogger(__name__)

HOME = Repository("MicrosoftTranslator/NTREX", "8561f6a622db9edad1217683e5c83daefd8bb2bf")
FILES = {
    "dev.en": "NTREX-128/newstest2019-src.eng.txt",
    "dev.de": "NTREX-128/newstest2019-ref.deu.txt",
    "dev.fr": "NTREX-128/newstest2019-ref.fra.txt",
}


def build(fetcher: Fetcher, folder: Path) -> None:
    (folder / "README.md").write_bytes(fetcher.read(HOME.file("README.md")))
    for name, published in FILES.items():
        (folder / name).write_bytes(fetcher.read(HOME.file(published)))
    english, *others = (sum(1 for _ in read_lines(folder / name)) for name in FILES)
    for lines in others:
        if lines != english or english < 2:
            raise InputError(f"NTREX's files are no parallel text: they have {english:,} and {lines:,} lines")
    log.info("%s: %s lines", ", ".join(FILES), f"{english:,}")

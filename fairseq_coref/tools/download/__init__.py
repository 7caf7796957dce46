"""Fetches open corpora from their homes, into folders that our commands read."""

import logging
from pathlib import Path

from fairseq_coref.errors import InputError
from fairseq_coref.output import atomic_folder
from fairseq_coref.tools.download.catalogue import SOURCES
from fairseq_coref.tools.download.fetching import Fetcher

log = logging.getLogger(__name__)


def download(name: str, folder: Path, mirror: str | None = None) -> None:
    """Write the corpus `name` into a new or empty folder, whole or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists already; name a new or empty folder")
    source = SOURCES[name]
    with atomic_folder(folder) as scratch, Fetcher(scratch, mirror) as fetcher:
        source.build(fetcher, scratch)
        (scratch / "SOURCE.md").write_text(source.notice, encoding="utf-8")
    log.info("%s is in %s. Licence: %s. SOURCE.md says what to cite", source.title, folder, source.licence)

"""TNE. Its repository has a web page for each document, whose script holds the text and the annotation."""

import ast
import json
import logging
import re
from pathlib import Path, PurePosixPath
from typing import Any

from tqdm import tqdm

from fairseq_coref.errors import InputError
from fairseq_coref.tools.download.corpora import SPLITS
from fairseq_coref.tools.download.fetching import Fetcher, Repository, read_member
from fairseq_coref.tools.download.packing import write_gzip

log = logging.getLogger(__name__)

HOME = Repository("yanaiela/TNE", "cf4a605366c29c39270b972c90421e3aeecf425e")
_PAGE = re.compile(r"[^/]+/data_interface/(?P<split>\w+)/(?P<number>\d{1,9})\.html")
_VARIABLES = {"HIT_ID": int, "text": dict, "nps": list, "coref": list}


def build(fetcher: Fetcher, folder: Path) -> None:
    with fetcher.open_zip(HOME.archive) as archive:
        names = archive.namelist()
        if not (licences := [name for name in names if PurePosixPath(name).parts[1:] == ("LICENSE",)]):
            raise InputError("TNE's archive has no LICENSE")
        (folder / "LICENSE").write_bytes(read_member(archive, licences[0]))
        pages = sorted(filter(None, map(_PAGE.fullmatch, names)), key=lambda page: int(page["number"]))
        for split in SPLITS:
            if not (chosen := [page[0] for page in pages if page["split"] == split]):
                raise InputError(f"TNE's archive has no pages in data_interface/{split}")
            records = (_record(read_member(archive, name), name) for name in tqdm(chosen, split, disable=None))
            write_gzip(folder / f"{split}.pages.jsonl.gz", "".join(f"{each}\n" for each in records).encode())
            log.info("%s.pages.jsonl.gz: %s documents", split, f"{len(chosen):,}")


def _record(page: bytes, name: str) -> str:
    """A line of JSON. The page's values are written as Python prints them."""
    record: dict[str, Any] = {}
    for variable, kind in _VARIABLES.items():
        found = re.search(rf"^[ \t]*var {variable} = (.+);\s*$".encode(), page, re.MULTILINE)
        try:
            value = ast.literal_eval(found[1].decode()) if found else None
        except (SyntaxError, ValueError):
            value = None
        if not isinstance(value, kind):
            raise InputError(f"{name}: has no readable value of {variable}")
        record[variable.lower()] = value
    return json.dumps(record)

"""The coreference corpora: their published documents, gathered into train, dev and test files."""

import gzip
import logging
import re
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from fairseq_coref.documents import ReadOptions, read_documents, write_documents
from fairseq_coref.errors import InputError
from fairseq_coref.tools.download.fetching import Fetcher, Repository, read_member

log = logging.getLogger(__name__)

GUM = Repository("amir-zeldes/gum", "72ce5ac14978a324c2fd18d49484e65292cbe316")
LITBANK = Repository("dbamman/litbank", "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8")
LITBANK_FOLDS = Repository("dbamman/lrec2020-coref", "e30de53743d36d1ea2c9e7292c69477fa332713c")
GERDRACOR = Repository("quadrama/gerdracor-coref", "3e6f6bbbb5388de85ba2e2b125b8ceebbb45ffb5")
POTSDAM = Repository("PeterBourgonje/pcc2.2", "8fdbe67ead5d33886f913f2416ba3f56ed6069e5")
COREFUD_COPY = Repository("acoli-repo/givenness-hierarchy", "ed2a74325920b589ac681ebfe4d10c66262e3240")
DEMOCRAT = Repository("boberle/coreference_databases", "e396e6fe353ddd6c9039294c13f1e86231cb39b1")
COREFUD_FOLDERS = {"es_ancora": "data/es/CorefUD_Spanish-AnCora", "ru_rucor": "data/ru/CorefUD_Russian-RuCor"}

SPLITS = ("train", "dev", "test")
_DRAMA_FILE = re.compile(r"[^/]+/conll/part/(?P<play>\w+?)_Act\d+(?P<scene>_Scene\d+)?\.[^/]*\.Dirndl\.conll")
_COMMENTARY_FILE = re.compile(r"[^/]+/coreference-conll/(?P<name>[\w-]+)\.conll")
_PAPERWORK_FILE = re.compile(r"[^/]+/(?P<name>(?:README|LICEN[CS]E)(?:\.\w+)?)", re.IGNORECASE)


def build_gum(fetcher: Fetcher, folder: Path, layer: str) -> None:
    (folder / "LICENSE.txt").write_bytes(fetcher.read(GUM.file("LICENSE.txt")))
    listing = fetcher.read(GUM.file("splits.md")).decode(errors="replace")
    sections = dict(re.findall(r"^## (\w+)([^#]*)", listing, re.MULTILINE))
    for split in SPLITS:
        names = re.findall(r"\bGUM_(?!reddit_)\w+", sections.get(split, ""))
        files = (fetcher.read(GUM.file(f"{layer}/{name}.conllu")) for name in tqdm(names, split, disable=None))
        _check(*_join(files, folder / f"{split}.conllu.gz"))


def build_litbank(fetcher: Fetcher, folder: Path) -> None:
    (folder / "README.md").write_bytes(fetcher.read(LITBANK.file("README.md")))  # it states the licence
    files: dict[str, bytes] = {}
    for fold in range(10):
        for split in SPLITS:
            listing = fetcher.read(LITBANK_FOLDS.file(f"data/litbank_tenfold_splits/{fold}/{split}.ids"))
            names = re.findall(r"^([\w-]+)\.tsv\s*$", listing.decode(errors="replace"), re.MULTILINE)
            for name in tqdm([name for name in names if name not in files], split, delay=1, disable=None):
                files[name] = fetcher.read(LITBANK.file(f"coref/conll/{name}.conll"))
            path, count = _join((files[name] for name in names), folder / "folds" / str(fold) / f"{split}.conll.gz")
            if fold == 0:  # the others hold the same documents
                _check(Path(shutil.copy(path, folder)), count)


def build_gerdracor(fetcher: Fetcher, folder: Path) -> None:
    with fetcher.open_zip(GERDRACOR.archive) as archive:
        read = partial(read_member, archive)
        names = sorted(archive.namelist())
        for wanted in ("LICENSE", "README.md", "plays.csv"):
            for name in (name for name in names if PurePosixPath(name).parts[1:] == (wanted,)):
                (folder / wanted).write_bytes(read(name))
        parts = [found for name in names if (found := _DRAMA_FILE.fullmatch(name))]
        plays = sorted({part["play"] for part in parts})
        split_of = {play: _unofficial_split(number) for number, play in enumerate(plays)}
        for place, is_scene in [(folder, False), (folder / "scenes", True)]:
            for split in SPLITS:
                chosen = [p[0] for p in parts if split_of[p["play"]] == split and bool(p["scene"]) == is_scene]
                path, count = _join(map(read, chosen), place / f"{split}.conll.gz")
                write_documents(read_documents(path, ReadOptions(skip_faulty_brackets=True)), path)
                _check(path, count)


def build_potsdam(fetcher: Fetcher, folder: Path) -> None:
    with fetcher.open_zip(POTSDAM.archive) as archive:
        names = sorted(archive.namelist())
        for paper in filter(None, map(_PAPERWORK_FILE.fullmatch, names)):
            (folder / paper["name"]).write_bytes(read_member(archive, paper[0]))
        files = [  # each is published under the name "__"
            read_member(archive, text[0]).replace(b"(__); __", f"({text['name']}); part 000".encode(), 1)
            for text in filter(None, map(_COMMENTARY_FILE.fullmatch, names))
        ]
    for split in SPLITS:
        chosen = (file for number, file in enumerate(files) if _unofficial_split(number) == split)
        _check(*_join(chosen, folder / f"{split}.conll.gz"))


def build_corefud_dev(fetcher: Fetcher, folder: Path) -> None:
    for name, place in COREFUD_FOLDERS.items():
        (folder / f"README-{name}.md").write_bytes(fetcher.read(COREFUD_COPY.file(f"{place}/README.md")))
        path = folder / f"{name}-corefud-dev.conllu"
        content = fetcher.read(COREFUD_COPY.file(f"{place}/{path.name}"))
        path.write_bytes(content)
        _check(path, max(1, content.count(b"# newdoc")))


def build_democrat(fetcher: Fetcher, folder: Path) -> None:
    (folder / "README.md").write_bytes(fetcher.read(DEMOCRAT.file("democrat_dem1921/README.md")))
    for split in ("dev", "test"):
        path = folder / f"dem1921_sg_cut2000.{split}.jsonlines"
        content = fetcher.read(DEMOCRAT.file(f"democrat_dem1921/{path.name}"))
        path.write_bytes(content)
        _check(path, max(1, content.count(b'"doc_key"')))


def _unofficial_split(number: int) -> str:
    return {8: "dev", 9: "test"}.get(number % 10, "train")


def _join(files: Iterable[bytes], path: Path) -> tuple[Path, int]:
    """Write files of one document each into one, and count them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with gzip.open(path, "wb", compresslevel=4) as joined:
        for content in files:
            joined.write(content.rstrip(b"\r\n") + b"\n\n")
            count += 1
    if not count:
        raise InputError(f"the source names no documents for {path.name}")
    return path, count


def _check(path: Path, expected: int) -> None:
    """A proxy's error page, or an empty file, must not pass for a corpus."""
    sizes = [len(document.words) for document in read_documents(path) if document.words]
    if len(sizes) != expected:
        raise InputError(f"the files fetched for {path.name} hold {len(sizes)} documents, not {expected}")
    log.info("%s: %d documents, %s words", path.name, len(sizes), f"{sum(sizes):,}")

"""GAP, WinoBias and Winogender. Each is read once, so that a proxy's error page cannot pass for it."""

import logging
from itertools import product
from pathlib import Path

from fairseq_coref.api.benchmarks import read_benchmarks
from fairseq_coref.api.benchmarks.rows import read_rows
from fairseq_coref.api.benchmarks.winobias import read_bracketed
from fairseq_coref.documents.lines import decode, read_lines, split_lines
from fairseq_coref.tools.download.fetching import Fetcher, Repository
from fairseq_coref.tools.download.packing import write_gzip, write_tar

log = logging.getLogger(__name__)

GAP = Repository("google-research-datasets/gap-coreference", "83135f26025cdd705c04f77e940d0c9201116b80")
WINOBIAS = Repository("uclanlp/corefBias", "0bce984dd081bbc10b0622f326727a024c607895")
WINOGENDER = Repository("rudinger/winogender-schemas", "1c7f8b481ad8a234b41e9f76a424d6e856e13f7f")


def build_gap(fetcher: Fetcher, folder: Path) -> None:
    (folder / "LICENSE").write_bytes(fetcher.read(GAP.file("LICENSE")))
    for name in ("gap-development.tsv", "gap-validation.tsv", "gap-test.tsv"):
        write_gzip(folder / f"{name}.gz", fetcher.read(GAP.file(name)))
        _check_table(folder / f"{name}.gz", "ID", "B-coref")


def build_winogender(fetcher: Fetcher, folder: Path) -> None:
    (folder / "LICENSE").write_bytes(fetcher.read(WINOGENDER.file("LICENSE")))
    keys = {"all_sentences.tsv": "sentid", "occupations-stats.tsv": "occupation", "templates.tsv": "sentence"}
    for name, column in keys.items():
        write_gzip(folder / f"{name}.gz", fetcher.read(WINOGENDER.file(f"data/{name}")))
        _check_table(folder / f"{name}.gz", column)


def build_winobias(fetcher: Fetcher, folder: Path) -> None:
    (folder / "LICENSE").write_bytes(fetcher.read(WINOBIAS.file("LICENSE")))
    members: dict[str, bytes] = {}
    for split, number, side in product(("dev", "test"), (1, 2), ("pro", "anti")):
        bracketed = f"WinoBias/wino/data/{side}_stereotyped_type{number}.txt.{split}"
        conll = f"WinoBias/wino/data/conll_format/{split}_type{number}_{side}_stereotype.v4_auto_conll"
        members |= {name: fetcher.read(WINOBIAS.file(name)) for name in (bracketed, conll)}
        read_bracketed(split_lines(decode([members[bracketed]], bracketed), bracketed), bracketed)
    write_tar(folder / "winobias.tar.gz", members)
    for benchmark in read_benchmarks(folder / "winobias.tar.gz"):
        log.info("%s: %s sentences", benchmark.name, f"{len(benchmark.documents):,}")


def _check_table(path: Path, *columns: str) -> None:
    rows = list(read_rows([*read_lines(path)], path.name, columns))
    log.info("%s: %s rows", path.name, f"{len(rows):,}")

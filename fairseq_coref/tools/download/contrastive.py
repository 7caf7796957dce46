"""The contrastive sets besides ContraPro, as published. Each is read once, so that no error page can pass for it."""

import logging
from itertools import product
from pathlib import Path

from fairseq_coref.contrastive.sets import read_examples
from fairseq_coref.tools.download.fetching import Fetcher, Repository
from fairseq_coref.tools.download.packing import write_gzip

log = logging.getLogger(__name__)

FRENCH = Repository("rbawden/Large-contrastive-pronoun-testset-EN-FR", "1e302345fd04a0469819245ad5dd31942f5c0eae")
DISCEVALMT = Repository("rbawden/discourse-mt-test-sets", "13d88cee7cfca92d3d5ae2b471b04c62795baac3")
GENEVAL = Repository("amazon-science/machine-translation-gender-eval", "c77132ccd248d0b09ac185aebebc94f1051dbc9e")


def build_french(fetcher: Fetcher, folder: Path) -> None:
    (folder / "LICENSE").write_bytes(fetcher.read(FRENCH.file("LICENSE")))
    for part, side in product(("current", "c1.context", "c3.context"), ("src", "trg")):
        name = f"OpenSubs.{part}.{side}"
        write_gzip(folder / f"{name}.gz", fetcher.read(FRENCH.file(f"OpenSubs/extracted/{name}")))
    _check(folder / "OpenSubs.current.src.gz")


def build_discevalmt(fetcher: Fetcher, folder: Path) -> None:
    (folder / "README.md").write_bytes(fetcher.read(DISCEVALMT.file("README.md")))
    texts = map(".".join, product(("anaphora", "lexical_choice"), ("current", "prev"), ("en", "fr")))
    for name in ("anaphora.json", "lexical-choice.json", *texts):
        (folder / name).write_bytes(fetcher.read(DISCEVALMT.file(f"test-sets/{name}")))
        if name.endswith(".json"):
            _check(folder / name)


def build_geneval(fetcher: Fetcher, folder: Path) -> None:
    (folder / "LICENSE").write_bytes(fetcher.read(GENEVAL.file("LICENSE")))
    for split, language in product(("dev", "test"), ("de", "fr", "es")):
        sides = {"2to1": "en", "original": language, "flipped": language}
        names = [f"geneval-context-wikiprofessions-{kind}-{split}.en_{language}.{side}" for kind, side in sides.items()]
        for name in names:
            write_gzip(folder / f"{name}.gz", fetcher.read(GENEVAL.file(f"data/context/{name}")))
        _check(folder / f"{names[0]}.gz")


def _check(path: Path) -> None:
    log.info("%s: %s examples", path.name, f"{len(read_examples(path)):,}")

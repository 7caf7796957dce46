"""The contrastive sets besides ContraPro. Those that are published as plain lines also get our general format."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from fairseq_coref.contrastive.sets import UNKNOWN, ContrastiveExample, format_example, read_examples
from fairseq_coref.documents import read_lines
from fairseq_coref.errors import InputError
from fairseq_coref.output import write_lines
from fairseq_coref.tools.download.fetching import Fetcher, Repository
from fairseq_coref.tools.download.packing import write_gzip

log = logging.getLogger(__name__)

FRENCH = Repository("rbawden/Large-contrastive-pronoun-testset-EN-FR", "1e302345fd04a0469819245ad5dd31942f5c0eae")
DISCEVALMT = Repository("rbawden/discourse-mt-test-sets", "13d88cee7cfca92d3d5ae2b471b04c62795baac3")
GENEVAL = Repository("amazon-science/machine-translation-gender-eval", "c77132ccd248d0b09ac185aebebc94f1051dbc9e")

FRENCH_LINES = {"current": 2, "c1.context": 2, "c3.context": 6}  # for each example
_FRENCH_PRONOUNS = {"il": "it:il", "elle": "it:elle", "ils": "they:ils", "elles": "they:elles"}


def build_french(fetcher: Fetcher, folder: Path) -> None:
    (folder / "LICENSE").write_bytes(fetcher.read(FRENCH.file("LICENSE")))
    groups = {}
    for (part, size), side in product(FRENCH_LINES.items(), ("src", "trg")):
        lines = _keep(fetcher, FRENCH.file(f"OpenSubs/extracted/OpenSubs.{part}.{side}"), folder)
        groups[part, side] = [lines[start : start + size] for start in range(0, len(lines), size)]
        if len(lines) != size * len(groups["current", "src"]):
            raise InputError(f"OpenSubs.{part}.{side}: has {len(lines):,} lines; expected {size} for each example")
    columns = (groups[key] for key in product(("current", "c3.context"), ("src", "trg")))
    _write_set(folder / "contrapro.jsonl", (_french_example(*row) for row in zip(*columns, strict=True)))


def build_discevalmt(fetcher: Fetcher, folder: Path) -> None:
    (folder / "README.md").write_bytes(fetcher.read(DISCEVALMT.file("README.md")))
    texts = map(".".join, product(("anaphora", "lexical_choice"), ("current", "prev"), ("en", "fr")))
    for name in ("anaphora.json", "lexical-choice.json", *texts):
        (folder / name).write_bytes(fetcher.read(DISCEVALMT.file(f"test-sets/{name}")))
        if name.endswith(".json"):
            log.info("%s: %d examples", name, len(read_examples(folder / name)))


def build_geneval(fetcher: Fetcher, folder: Path) -> None:
    (folder / "LICENSE").write_bytes(fetcher.read(GENEVAL.file("LICENSE")))
    for split, language in product(("dev", "test"), ("de", "fr", "es")):
        name = f"{split}.en_{language}"
        sources, right, wrong = (
            _keep(fetcher, GENEVAL.file(f"data/context/geneval-context-wikiprofessions-{kind}-{name}.{side}"), folder)
            for kind, side in (("2to1", "en"), ("original", language), ("flipped", language))
        )
        if not len(sources) == len(right) == len(wrong) or not all("<sep>" in line for line in sources):
            raise InputError(f"the files of {name} are no parallel text with <sep> after each context")
        _write_set(folder / f"{name}.jsonl", map(_geneval_example, sources, right, wrong))


def _french_example(
    sources: list[str], candidates: list[str], source_context: list[str], target_context: list[str]
) -> ContrastiveExample:
    """The contexts are given once for each of the two candidates, with empty lines where the film has not begun."""
    right, wrong = (Counter(re.findall(r"\w+", candidate.lower())) for candidate in candidates)
    category = next((name for word, name in _FRENCH_PRONOUNS.items() if right[word] > wrong[word]), UNKNOWN)
    pairs = list(zip(source_context, target_context, strict=True))[: len(source_context) // 2]
    english, french = ([pair[side] for pair in pairs if pair[0].strip()] for side in range(2))
    return ContrastiveExample(sources[0], candidates, english, french, {"category": category})


def _geneval_example(line: str, right: str, wrong: str) -> ContrastiveExample:
    context, _, source = map(str.strip, line.partition("<sep>"))
    return ContrastiveExample(source, [right, wrong], [context] if context else [])


def _keep(fetcher: Fetcher, url: str, folder: Path) -> list[str]:
    """Store a published file gzipped, and return its lines."""
    path = folder / f"{url.rpartition('/')[2]}.gz"
    write_gzip(path, fetcher.read(url))
    return list(read_lines(path))


def _write_set(path: Path, examples: Iterable[ContrastiveExample]) -> None:
    write_lines(path, map(format_example, examples))
    log.info("%s: %s examples", path.name, f"{len(read_examples(path)):,}")

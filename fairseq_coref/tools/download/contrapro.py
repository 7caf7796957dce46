"""ContraPro names each example's film and line; its context comes from OpenSubtitles2018."""

import io
import json
import logging
import re
import zipfile
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path

from tqdm import tqdm

from fairseq_coref.contrastive.sets import read_examples
from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.errors import InputError
from fairseq_coref.tools.download.fetching import Fetcher, Repository

log = logging.getLogger(__name__)

HOME = Repository("ZurichNLP/ContraPro", "5fb8864133575b422b548683ff1a97bb23ff20ca")
SUBTITLES = "https://object.pouta.csc.fi/OPUS-OpenSubtitles/v2018/moses/de-en.txt.zip"
CONTEXT = 3
_LANGUAGES = ("en", "de")
_MAX_LINE_BYTES = 2**20
_MAX_DIFFERING_SHARE = 0.01
_FILM = re.compile(rb"(\d{4})/(\d+)/(\d+)\.xml")  # the first on a line of ids is the German file

Place = tuple[str, int]  # a film, and a line in it from 1
Pair = tuple[bytes, bytes]  # in the order of _LANGUAGES


def build(fetcher: Fetcher, folder: Path) -> None:
    for name in ("LICENSE", "contrapro.json"):
        (folder / name).write_bytes(fetcher.read(HOME.file(name)))
    examples = read_examples(folder / "contrapro.json")
    try:
        records = json.loads("".join(read_blocks(folder / "contrapro.json")))
        places = [(record["document id"].removesuffix(".de"), int(record["segment id"])) for record in records]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError("contrapro.json does not give each example's document and segment") from error
    with fetcher.open_zip(SUBTITLES) as archive:
        found = _find_windows(archive, places)
    if missing := [place for place in places if place not in found]:
        raise InputError(
            f"the subtitles lack {len(missing):,} examples, such as line {missing[0][1]} of {missing[0][0]}"
        )
    windows = [found[place] for place in places]

    differing = sum(
        "".join(_text(window[-1][0]).split()) != "".join(example.source.split())
        for example, window in zip(examples, windows, strict=True)
    )
    if differing > _MAX_DIFFERING_SHARE * len(examples):
        raise InputError(f"{differing:,} examples differ from their line in the subtitles; is it the release of 2018?")
    if differing:
        log.warning("%d examples differ from their line in the subtitles", differing)

    lines = defaultdict(list)  # the layout of ContraPro's own extraction: everything once for each candidate
    for example, window in zip(examples, windows, strict=True):
        for candidate in example.candidates:
            for side, (language, sentence) in enumerate(zip(_LANGUAGES, [example.source, candidate], strict=True)):
                lines[f"text.{language}"].append(" ".join(sentence.split()))
                lines[f"context.{language}"] += [_text(pair[side]) for pair in window[:-1]]
    for name, content in lines.items():
        (folder / f"contrapro.{name}").write_text("\n".join(content) + "\n", encoding="utf-8")
    log.info("contrapro.json: %s examples", f"{len(examples):,}")


def _find_windows(archive: zipfile.ZipFile, places: list[Place]) -> dict[Place, list[Pair]]:
    """Each place's sentence pair after its context, which is empty where the film has not begun."""
    wanted, windows = set(places), {}
    recent = {film: deque([(b"", b"")] * CONTEXT, maxlen=CONTEXT + 1) for film, _ in places}
    lines_read = dict.fromkeys(recent, 0)
    rows = zip_longest(*(_lines(archive, suffix) for suffix in ("ids", *_LANGUAGES)))
    for ids, english, german in tqdm(rows, "finding contexts", unit=" lines", unit_scale=True, delay=2, disable=None):
        if ids is None or english is None or german is None:
            raise InputError("the subtitles' files differ in their number of lines")
        if (found := _FILM.search(ids)) and (film := b"_".join(found.groups()).decode()) in recent:
            recent[film].append((english, german))
            lines_read[film] += 1
            if (film, lines_read[film]) in wanted:
                windows[film, lines_read[film]] = list(recent[film])
    return windows


def _lines(archive: zipfile.ZipFile, suffix: str) -> Iterator[bytes]:
    names = [name for name in archive.namelist() if name.endswith(f".de-en.{suffix}")]
    if len(names) != 1:
        raise InputError(f"the subtitles' archive has {len(names)} files named *.de-en.{suffix}, not one")
    with io.BufferedReader(archive.open(names[0])) as file:  # type: ignore[type-var]  # its lines come faster
        for line in iter(partial(file.readline, _MAX_LINE_BYTES), b""):
            if len(line) == _MAX_LINE_BYTES:
                raise InputError(f"{names[0]}: has a line of more than {_MAX_LINE_BYTES:,} bytes")
            yield line


def _text(line: bytes) -> str:
    return " ".join(line.decode(errors="replace").split())

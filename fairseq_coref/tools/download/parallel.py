"""English-German corpora for `prepare`: SPLIT.en and SPLIT.de with a sentence on each line, and SPLIT.docids."""

import csv
import json
import logging
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath

from fairseq_coref.documents.lines import decode, split_lines
from fairseq_coref.errors import InputError
from fairseq_coref.tools.download.fetching import Fetcher, Repository, read_member
from fairseq_coref.tools.download.packing import write_gzip

log = logging.getLogger(__name__)

TED = Repository("sameenmaruf/selective-attn", "1cb44c5ddd2cdf4f32ea74768a3389b52fc4db27")
PASSAGES = Repository("Pawel-M/context-mt-attention-analysis", "102a093ccae5bd73723a352a302da35d8e971526")
TATOEBA = Repository("jhamburg/dats6450_nlp", "fc38d83c4353d753fb9b34d98e945cbc5fab2811")
BCONTRAST = Repository("Unbabel/BConTrasT", "96f33050c704eea1c10da6e8effcfb5495539e74")
WMT24_CHAT = Repository("WMT-Chat-task/chat-task-2024-data", "12a34149267dd9ae98e60e0ec2e415707fad5618")
SUBTITLES = Repository("Helsinki-NLP/doclevel-MT-benchmark", "559aab4d5fd4ccffc09167949ab5eb14c25f2637")

TED_DEV_TALKS = 8
_BCONTRAST_FILES = {"train": "train.json", "dev": "dev.json", "test": "test1_corpus-with_gold_references.json"}
_LANGUAGES = ("en", "de")
_PASSAGE_CONTEXT = 3
_COMMONPLACE_CHARS = 40  # a longer sentence in two talks is no coincidence

Pair = tuple[str, str]  # in the order of _LANGUAGES
Talk = list[Pair]  # or any other document


def build_ted(fetcher: Fetcher, folder: Path) -> None:
    talks = _ted_talks(fetcher, "dev")
    _write(folder / "train", talks[TED_DEV_TALKS:])
    _write(folder / "dev", talks[:TED_DEV_TALKS])
    _write(folder / "test", _ted_talks(fetcher, "test"))


def build_passages(fetcher: Fetcher, folder: Path) -> None:
    """Each published sentence follows its context. Those that overlap are joined."""
    sentences = _read_pairs(fetcher, PASSAGES.file("data/ctxpro_iwslt2017ende/ctx1/ctxpro.text.{}"))
    context = _read_pairs(fetcher, PASSAGES.file("data/ctxpro_iwslt2017ende/ctx3/ctxpro.context.{}"))
    if len(context) != _PASSAGE_CONTEXT * len(sentences):
        raise InputError(f"ctxpro has {len(context):,} lines of context for {len(sentences):,} sentences")
    passages: list[Talk] = []
    for number, sentence in enumerate(sentences):
        window = [*filter(all, context[number * _PASSAGE_CONTEXT : (number + 1) * _PASSAGE_CONTEXT]), sentence]
        before = passages[-1] if passages else []
        if overlap := next((size for size in range(len(window), 0, -1) if before[-size:] == window[:size]), 0):
            before += window[overlap:]
        else:
            passages.append(window)
    held_out = {pair[0] for split in ("dev", "test") for talk in _ted_talks(fetcher, split) for pair in talk}
    held_out = {english for english in held_out if len(english) > _COMMONPLACE_CHARS}
    kept = [passage for passage in passages if held_out.isdisjoint(english for english, _ in passage)]
    log.info("%d passages are left out, because they share a sentence with ted", len(passages) - len(kept))
    _write(folder / "train", kept, packed=True)


def build_tatoeba(fetcher: Fetcher, folder: Path) -> None:
    with fetcher.open_zip(TATOEBA.file("deu-eng.zip")) as archive:
        names = [name for name in archive.namelist() if PurePosixPath(name).name == "deu.txt"]
        if not names:
            raise InputError("deu-eng.zip has no deu.txt")
        rows = [line.split("\t") for line in split_lines(decode([read_member(archive, names[0])], names[0]), names[0])]
    if any(len(row) < 2 for row in rows):
        raise InputError("deu.txt has a line without a tab between English and German")
    _write(folder / "train", [[_pair(row[0], row[1]) for row in rows]], packed=True, has_documents=False)


def build_bcontrast(fetcher: Fetcher, folder: Path) -> None:
    for split, name in _BCONTRAST_FILES.items():
        published = fetcher.read(BCONTRAST.file(name))
        try:
            dialogues = [
                [_pair(turn["source"], turn["target"], turn["speaker"] == "customer") for turn in turns]
                for turns in json.loads(published).values()
            ]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{name}: does not hold BConTrasT's dialogues") from error
        _write(folder / split, dialogues)


def build_wmt24_chat(fetcher: Fetcher, folder: Path) -> None:
    for split, name in {"train": "train/en-de.csv", "dev": "valid/en-de.csv"}.items():
        rows = csv.DictReader(f"{line}\n" for line in fetcher.read_lines(WMT24_CHAT.file(name)))
        try:
            chats = [
                [_pair(turn["source"], turn["reference"], turn["source_language"] == "de") for turn in turns]
                for _, turns in groupby(rows, lambda row: row["doc_id"])
            ]
        except (AttributeError, KeyError, csv.Error) as error:
            raise InputError(f"{name}:{rows.line_num}: is no row of the chat task's table") from error
        _write(folder / split, chats)


def build_subtitles(fetcher: Fetcher, folder: Path) -> None:
    _write(folder / "dev", _cut_at("", _read_pairs(fetcher, SUBTITLES.file("dev/ost-small.tok.{}"))))


def _ted_talks(fetcher: Fetcher, split: str) -> list[Talk]:
    return _cut_at("<d>", _read_pairs(fetcher, TED.file(f"data/IWSLT2017/concatenated_en2de_{split}_{{}}.txt")))


def _read_pairs(fetcher: Fetcher, url: str) -> list[Pair]:
    """`url` has braces in place of the language."""
    english, german = (fetcher.read_lines(url.format(language)) for language in _LANGUAGES)
    if len(english) != len(german):
        name = url.rpartition("/")[2].format("*")
        raise InputError(f"{name}: are no parallel text: they have {len(english):,} and {len(german):,} lines")
    return list(map(_pair, english, german))


def _pair(source: str, target: str, is_from_german: bool = False) -> Pair:
    first, second = " ".join(source.split()), " ".join(target.split())
    return (second, first) if is_from_german else (first, second)


def _cut_at(mark: str, pairs: Iterable[Pair]) -> list[Talk]:
    return [list(run) for is_mark, run in groupby(pairs, lambda pair: pair == (mark, mark)) if not is_mark]


def _write(prefix: Path, documents: Sequence[Talk], packed: bool = False, has_documents: bool = True) -> None:
    rows = [(*pair, str(number)) for number, document in enumerate(documents) for pair in document if all(pair)]
    if len(rows) < 2:
        raise InputError(f"the files fetched for {prefix.name} hold no parallel text")
    if halves := sum(map(len, documents)) - len(rows):
        log.warning("%s: %d pairs with an empty side are left out", prefix.name, halves)
    english, german, docids = ("\n".join([*column, ""]).encode() for column in zip(*rows, strict=True))
    for language, content in zip(_LANGUAGES, (english, german), strict=True):
        if packed:
            write_gzip(prefix.with_suffix(f".{language}.gz"), content)
        else:
            prefix.with_suffix(f".{language}").write_bytes(content)
    if has_documents:
        prefix.with_suffix(".docids").write_bytes(docids)
    log.info("%s: %s pairs", prefix.name, f"{len(rows):,}")

"""CRAFT: the articles, their stand-off coreference and their syntax, each in an archive of the published files."""

import logging
from pathlib import Path
from xml.etree import ElementTree

from tqdm import tqdm

from fairseq_coref.errors import InputError
from fairseq_coref.tools.download.corpora import SPLITS
from fairseq_coref.tools.download.fetching import Fetcher, Repository
from fairseq_coref.tools.download.packing import write_tar

log = logging.getLogger(__name__)

HOME = Repository("UCDenver-ccp/CRAFT", "2abe82b8bb8089448b84937d5f61d8c218011322")
UNLICENSED = frozenset(  # the articles whose .copyright file grants no licence
    "11597317 15345036 15560850 15784609 15850489 15876356 15917436 16027110 16221973 16255782 16504143 16517939 "
    "16870721".split()
)
_LISTS = ("README.txt", "craft-idmappings.txt", "craft-pmids.txt", *(f"craft-ids-{split}.txt" for split in SPLITS))


def build(fetcher: Fetcher, folder: Path) -> None:
    def fetch(*paths: str) -> dict[str, bytes]:
        return {path: fetcher.read(HOME.file(path)) for path in paths}

    (folder / "LICENSE.txt").write_bytes(fetcher.read(HOME.file("LICENSE.txt")))
    articles = fetch(*(f"articles/ids/{name}" for name in _LISTS))
    coreference: dict[str, bytes] = {}
    syntax: dict[str, bytes] = {}
    listed = articles["articles/ids/craft-pmids.txt"].split()
    if not listed or not all(map(bytes.isdigit, listed)):
        raise InputError("craft-pmids.txt is no list of PubMed ids")
    kept = [article for article in map(bytes.decode, listed) if article not in UNLICENSED]
    for article in tqdm(kept, "articles", disable=None):
        text, annotation = f"articles/txt/{article}.txt", f"coreference-annotation/knowtator-2/{article}.xml"
        articles |= fetch(text, f"articles/txt/{article}.copyright")
        coreference |= fetch(annotation)
        syntax |= fetch(f"structural-annotation/dependency/conllu/{article}.conllu")
        _check(coreference[annotation], articles[text], annotation)
    for name, members in {"articles": articles, "coreference": coreference, "conllu": syntax}.items():
        write_tar(folder / f"{name}.tar.gz", members)
    log.info("%d articles; %d are left out, because they grant no licence", len(kept), len(listed) - len(kept))


def _check(annotation: bytes, text: bytes, name: str) -> None:
    """A proxy's error page must pass for neither."""
    try:
        ends = [int(span.get("end", "")) for span in ElementTree.fromstring(annotation).iterfind(".//annotation/span")]
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{name}: is not Knowtator's XML ({error})") from error
    if not ends or max(ends) > len(text):
        raise InputError(f"{name}: {'marks more text than its article has' if ends else 'marks nothing'}")

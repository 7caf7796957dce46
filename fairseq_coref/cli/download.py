"""Fetch an open corpus from its home, with its licence.

The coreference corpora become folders for fairseq-train --task coref, and ContraPro one for fairseq-coref contrapro.
ContraPro's context comes from OpenSubtitles, a large download that is not kept.
"""

import argparse
from pathlib import Path

_CORPORA = ["gum", "ontogum", "litbank", "gerdracor", "contrapro"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", choices=_CORPORA)
    parser.add_argument(
        "folder", nargs="?", metavar="FOLDER", help="a new or empty folder (default: the corpus's name)"
    )
    parser.add_argument("--mirror", metavar="URL", help="fetch https://HOST/PATH from URL/HOST/PATH instead")


def run(args: argparse.Namespace) -> None:
    from fairseq_coref.api.download import download

    download(args.corpus, Path(args.folder or args.corpus), args.mirror)

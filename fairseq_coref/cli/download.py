"""Fetch an open corpus from its home, with its licence.

gum, ontogum, litbank, gerdracor and pcc become folders for fairseq-train --task coref; gap, winobias and winogender for
fairseq-coref evaluate; and contrapro, contrapro-en-fr, discevalmt-en-fr and mt-geneval for fairseq-coref contrapro. tne
and craft keep their stand-off annotation, corefud-dev is a Spanish and a Russian file of CorefUD, and democrat two
French files. The others are English-German text for fairseq-coref prepare.
ContraPro's context comes from OpenSubtitles, a large download that is not kept.
"""

import argparse
from pathlib import Path

_CORPORA = [
    *("gum", "ontogum", "litbank", "gerdracor", "pcc", "corefud-dev", "democrat", "tne", "craft"),
    *("gap", "winobias", "winogender"),
    *("contrapro", "contrapro-en-fr", "discevalmt-en-fr", "mt-geneval"),
    *("ted", "ted-pronoun-passages", "tatoeba", "chat-bcontrast", "chat-wmt24", "opensubtitles", "ntrex"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", choices=_CORPORA, metavar="CORPUS", help=f"one of {', '.join(_CORPORA)}")
    parser.add_argument(
        "folder", nargs="?", metavar="FOLDER", help="a new or empty folder (default: the corpus's name)"
    )
    parser.add_argument("--mirror", metavar="URL", help="fetch https://HOST/PATH from URL/HOST/PATH instead")


def run(args: argparse.Namespace) -> None:
    from fairseq_coref.tools.download import download

    download(args.corpus, Path(args.folder or args.corpus), args.mirror)

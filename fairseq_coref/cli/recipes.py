"""List the papers' configurations, or print their folder for fairseq-hydra-train.

For example: fairseq-hydra-train --config-dir "$(fairseq-coref recipes coref)" --config-name ontonotes_bert_base
task.data=ontonotes
"""

import argparse
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1] / "recipes"
_KINDS = ["coref", "translation"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=_KINDS, help="print the folder of these recipes, for --config-dir")


def run(args: argparse.Namespace) -> None:
    if args.kind:
        print(_ROOT / args.kind)
        return
    for kind in _KINDS:
        print(f"{kind}:")
        for recipe in sorted((_ROOT / kind).glob("[!_]*.yaml")):
            title = recipe.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
            print(f"  {recipe.stem:<30}{title}")

"""Write a model as a folder to share, in the layout of the Hugging Face hub.

The folder holds safetensors, a config, the tokenizer and a model card. A resolver's folder loads without fairseq.
"""

import argparse

from fairseq_coref.documents import ReadOptions
from fairseq_coref.metrics.settings import CHOICES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a checkpoint, or a resolver's folder or hub name")
    parser.add_argument("folder", metavar="FOLDER", help="a new or empty folder")
    parser.add_argument("--overwrite", action="store_true", help="replace the model's files in FOLDER; others stay")
    parser.add_argument(
        "--trained-only", action="store_true", help="leave out what a resolver's encoder has kept of its base"
    )
    parser.add_argument(
        "--calibrate", nargs="+", default=[], metavar="DATA", help="held-out corpora to fit a resolver's scores to"
    )
    card = parser.add_argument_group("a resolver's model card")
    card.add_argument("--evaluate", nargs="+", default=[], metavar="DATA", help="corpus files or folders to score on")
    card.add_argument("--match", choices=CHOICES["match"], help="of mentions (default: head for CoNLL-U, else exact)")
    card.add_argument("--license", metavar="ID", help="such as mit or cc-by-nc-4.0")
    card.add_argument("--language", nargs="+", default=[], metavar="CODE", help="default: those that its data stated")
    card.add_argument("--skip-faulty-brackets", action="store_true", help="leave out DATA's brackets without a partner")


def run(args: argparse.Namespace) -> None:
    from fairseq_coref.api.export.folders import export, read_corpora

    options = ReadOptions(skip_faulty_brackets=args.skip_faulty_brackets)
    export(
        args.model,
        args.folder,
        evaluate=read_corpora(args.evaluate, options),
        calibrate_on=read_corpora(args.calibrate, options),
        trained_only=args.trained_only,
        match=args.match,
        languages=args.language,
        license=args.license,
        overwrite=args.overwrite,
    )

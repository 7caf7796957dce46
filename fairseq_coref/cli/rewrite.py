"""Put names in place of pronouns, so that each sentence stands alone.

In doubt, a pronoun stays. One text comes back in its own form, with its markup, code and addresses unchanged. Several
go to the folder that -o names, or else become JSON lines. A record of JSON lines gets the new text and its edits, and
keeps all other fields. A run with -o that was stopped goes on when the same command is given again.
"""

import argparse

from fairseq_coref.api.batches import Rewrite
from fairseq_coref.cli._batches import add_job_arguments, run_as_job
from fairseq_coref.cli._reading import add_text_arguments
from fairseq_coref.cli._resolving import add_resolving_arguments, loading_options, resolving_options
from fairseq_coref.documents import ReadOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_resolving_arguments(parser, has_mentions=False)
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="text, Markdown, HTML or JSON lines; a folder; - for standard input"
    )
    parser.add_argument("-o", "--output", help="a file, or a new folder for several texts (default: standard output)")
    group = parser.add_argument_group("rewriting")
    add = group.add_argument
    add(
        "--min-score",
        type=float,
        metavar="P",
        help="the least score of an edit, from 0 to 1; more leaves more pronouns",
    )
    add(
        "--edits",
        action=argparse.BooleanOptionalAction,
        help="write JSON lines with each edit's score and offsets (default: if the output is JSON lines anyway)",
    )
    add("--input-format", choices=["text", "jsonl"], help="default: told from the name and the content")
    add("--language", metavar="CODE", help="such as en or de, where a record has no `language` (default: guessed)")
    add_text_arguments(group)
    add_job_arguments(parser, changes_text=True)


def run(args: argparse.Namespace) -> None:
    task = Rewrite(
        args.model,
        text_field=args.text_field,
        id_field=args.id_field,
        reading=ReadOptions(
            format=args.input_format, language=args.language, accept_raw_text=True, transcript=args.transcript
        ),
        loading=loading_options(args),
        options=resolving_options(args),
        min_score=args.min_score,
        layout=args.layout,
        edits=args.edits,
        output_field=args.output_field,
    )
    run_as_job(task, args.inputs, args)

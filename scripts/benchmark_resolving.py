#!/usr/bin/env python
"""The time and memory of resolving and training on a CPU, beside fastcoref and beside the encoder alone, the floor.

Each row runs in a process of its own. Loading the model is not timed. docs/results.md has the method and the set-up.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from benchmarking import report
from benchmarking.rows import Row, checkpoint_rows, long_text, make_rows, short_texts
from benchmarking.timing import Figures, Job

from fairseq_coref.documents import Document, Entity, Mention, read_documents
from fairseq_coref.errors import InputError, describe
from fairseq_coref.metrics import Settings, Tally, count


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    def positive(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be 1 or more")
        return int(text)

    def located(name: str) -> str:
        """Workers run in another folder. A link stays a link, as that is what makes a Python its environment's."""
        return str(Path(name).absolute()) if Path(name).exists() else name

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="an annotated file, such as OntoGUM's test.conll2012.gz")
    add("--rows", nargs="+", metavar="ROW", help="such as en en-fast fastcoref; an unknown one lists them all")
    add("--checkpoints", nargs="+", default=[], metavar="MODEL", help="time these models' inference and training")
    add("--train-precision", choices=["fp32", "bf16"], default="fp32", help="for --checkpoints")
    add("--encoder", type=located, default="sentence-transformers/all-MiniLM-L6-v2", help="of the untrained models")
    add("--bert-model", type=located, metavar="MODEL", help="a checkpoint of the recipe, in place of an untrained one")
    add("--fastcoref-model", type=located, metavar="FOLDER", help="an F-coref checkpoint, for fastcoref and coref_s2e")
    add("--fastcoref-python", type=located, metavar="PATH", help="the Python of fastcoref's environment")
    add("--documents", type=positive, metavar="N", help="only the first N (default: all, or 5 in the slow rows)")
    add("--long-words", type=positive, nargs="+", default=[20_000, 200_000], metavar="N", help="the long texts' sizes")
    add("--threads", type=positive, default=2)
    add("--repeats", type=positive, default=1, help="take the mean of this many passes")
    add("--cpu-time", action="store_true", help="count CPU time, not wall time: with --threads 1, on a busy machine")
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--plot", type=Path, metavar="FILE", help="draw the plot into a .png, .svg or .pdf file")
    return parser.parse_args(arguments)


def choose_rows(args: argparse.Namespace) -> dict[str, Row]:
    rows, chosen = make_rows(args), {}
    for name in args.rows or ([] if args.checkpoints else [name for name, row in rows.items() if row.is_default]):
        if name not in rows:
            raise InputError(f"there is no row {name}, only {' '.join(rows)}")
        row, lack = rows[name], None
        if not ("encoder" in row.job or row.job.get("is_ready")) and not args.fastcoref_model:
            lack = "--fastcoref-model"
        elif row.is_peer and not shutil.which(args.fastcoref_python or ""):
            lack = "a Python as --fastcoref-python"
        elif row.job.get("precision") == "bf16" and not args.rows and not _has_bf16():
            lack = "a CPU with bf16 instructions"
        if lack is None:
            chosen[name] = row
        elif args.rows:
            raise InputError(f"the row {name} needs {lack}")
        else:
            print(f"leaving out {name}, which needs {lack}", file=sys.stderr)
    return chosen | checkpoint_rows(args.checkpoints, args.train_precision)


def measure(row: Row, corpus: list[Document], args: argparse.Namespace) -> Figures:
    documents = [long_text(corpus, row.long_words)] if row.long_words else corpus[: args.documents or row.documents]
    if row.short_words:
        documents = short_texts(documents, row.short_words)
    fields = ["name", "words", "sentence_starts", "genre"]
    if "is_fcoref" not in row.job:  # fastcoref takes no speakers
        fields.append("speakers")
    job = row.job | {name: getattr(args, name) for name in ("threads", "repeats", "cpu_time")}
    job["documents"] = [
        {name: getattr(document, name) for name in fields}
        | {"clusters": [[(m.first_word, m.last_word) for m in entity.mentions] for entity in document.entities]}
        for document in documents
    ]
    python, worker = (args.fastcoref_python, "peer") if row.is_peer else (sys.executable, "ours")
    figures = run_worker(python, worker, job)
    if job.get("model") and "clusters" in figures and not (row.long_words or job.get("raw")):
        tally = Tally()
        for key, clusters in zip(documents, figures["clusters"], strict=True):
            response = key.with_entities([Entity([Mention.span(*span) for span in spans]) for spans in clusters])
            tally += count(key, response, Settings.official(key))
        figures["conll_f1"] = tally.conll
        figures["mentions"] = sum(len(spans) for clusters in figures["clusters"] for spans in clusters)
    return {"title": row.title, "documents": len(documents)} | figures


def run_worker(python: str, worker: str, job: Job) -> Figures:
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), str(job["threads"]))
    done = subprocess.run(
        [python, "-m", f"benchmarking.{worker}"],
        input=json.dumps(job),
        capture_output=True,
        text=True,
        cwd=Path(__file__).parent,
        env=os.environ | threads,
    )
    if done.returncode:
        raise InputError(f"the worker ended with status {done.returncode}: {' '.join(done.stderr.splitlines()[-3:])}")
    return json.loads(done.stdout.splitlines()[-1])


@cache
def _has_bf16() -> bool:
    """Asked in another process, since a worker's peak memory starts from ours."""
    question = "from fairseq_coref.coref.cpu.kernels import cpu_has_bf16; raise SystemExit(not cpu_has_bf16())"
    return subprocess.run([sys.executable, "-c", question]).returncode == 0


def main(arguments: list[str] | None = None) -> None:
    args = parse_arguments(arguments)
    try:
        corpus = [document for document in read_documents(args.corpus) if document.words]
        if not corpus:
            raise InputError(f"{args.corpus}: has no words")
        results = {}
        for name, row in choose_rows(args).items():
            results[name] = measure(row, corpus, args)
            print(f"{name}: {results[name]['seconds']:.2f} s", file=sys.stderr)
        report.add_ratios(results)
        print(json.dumps(results, indent=2) if args.json else report.table(results))
        if args.json:
            print(report.table(results), file=sys.stderr)
        if args.plot:
            report.plot(results, args.plot)
    except (InputError, OSError) as error:
        sys.exit(f"error: {describe(error)}")


if __name__ == "__main__":
    main()

"""Print the experiment's tables from what run.sh has left in OUT, and draw OUT/figure.png."""

import argparse
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import sacrebleu
from matplotlib.figure import Figure
from tabulate import tabulate

from fairseq_coref.contrastive.accuracy import compare, prefers_correct
from fairseq_coref.contrastive.sets import read_costs, read_examples
from fairseq_coref.documents.lines import read_lines

TITLES = {
    "untouched": "Untouched",
    "control": "Control",
    "annotated": "Annotation",
    "labels": "Input labels",
    "vectors": "Mention vectors",
    "concatenated": "Concatenation",
    "best": "Concatenation + annotation",
    "cadec": "CADec",
    "cadec_labels": "CADec + labels",
    "scratch": "From scratch",
    "scratch_annotated": "From scratch + annotation",
}
PAIRS = [("annotated", "untouched"), ("annotated", "control"), ("best", "concatenated"), ("cadec_labels", "cadec")]
PAIRS += [("labels", "control"), ("vectors", "control"), ("shuffled", "control"), ("shuffled", "annotated")]
PAIRS += [("cadec", "control"), ("scratch_annotated", "scratch")]


class Training(NamedTuple):
    parameters: int
    trained_parameters: int
    updates: int
    cpu_seconds: float
    speed: float  # updates a CPU second, without loading and validation


class Row(NamedTuple):
    title: str
    contrapro: dict[str, Any]
    pronouns: dict[str, Any]  # in running text
    bleu: float
    chrf: float
    training: Training | None

    @property
    def sees_german(self) -> bool:
        return self.contrapro["protocol"]["target_context"] != "none"


def read_row(output: Path, name: str) -> Row:
    translations, references = (
        list(read_lines(output / name / "test.de")),
        [list(read_lines(output / "corpus/test.de"))],
    )
    return Row(
        TITLES[name],
        json.loads((output / name / "contrapro.json").read_bytes()),
        json.loads((output / name / "pronouns.json").read_bytes())["pronouns"],
        sacrebleu.corpus_bleu(translations, references).score,
        sacrebleu.corpus_chrf(translations, references).score,
        None if name == "untouched" else read_training(output / name),
    )


def read_training(folder: Path) -> Training:
    log, time = (folder / "train.log").read_text(encoding="utf-8"), json.loads((folder / "train.log.time").read_bytes())
    sizes = re.findall(r"num\. shared model params: ([\d,]+) \(num\. trained: ([\d,]+)\)", log)[0]
    updates = re.findall(r'num_updates": "(\d+)"', log)[-1]
    parameters, trained = (int(size.replace(",", "")) for size in sizes)
    share = sum(map(float, re.findall(r'"train_train_wall": "([\d.]+)"', log))) / time["wall"]
    seconds = time["user"] + time["system"]
    return Training(parameters, trained, int(updates), seconds, int(updates) / max(1, seconds * share))


def percent(counts: dict[str, Any] | None) -> str:
    return f"{100 * counts['accuracy']:.1f}" if counts else ""


def running_text_table(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        total = row.pronouns["all"]
        lines.append([row.title, *(f"{row.pronouns[name]['accuracy']:.1f}" for name in ("neuter", "gendered", "all"))])
        if "baseline" in total:
            gain = total["accuracy"] - total["baseline"], *total["difference_interval"]
            lines[-1] += ["{:+.1f} ({:+.1f} to {:+.1f})".format(*gain), f"{total['p_value']:.2g}"]
        else:
            lines[-1] += ["", ""]
    return table(["Running text", "es kept", "er and sie right", "All", "Against untouched (95%)", "p"], lines)


def accuracy_table(rows: list[Row]) -> str:
    lines = [
        [row.title, "yes" if row.sees_german else "no", f"{row.contrapro['total']:,}", percent(row.contrapro)]
        + [percent(row.contrapro["by_category"].get(f"it:{pronoun}")) for pronoun in ("er", "sie", "es")]
        + [percent(row.contrapro["by_distance"].get(distance)) for distance in ("0", "1")]
        for row in rows
    ]
    return table(
        ["System", "German context", "Examples", "ContraPro", "er", "sie", "es", "Distance 0", "Distance 1"], lines
    )


def cost_table(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        lines.append([row.title, f"{row.bleu:.2f}", f"{row.chrf:.2f}"])
        if training := row.training:
            lines[-1] += [f"{size / 1e6:.1f}M" for size in training[:2]]
            lines[-1] += [str(training.updates), f"{training.cpu_seconds / 60:.1f}", f"{training.speed:.2f}"]
    return table(
        ["System", "BLEU", "chrF", "Parameters", "Trained", "Updates", "CPU minutes", "Updates a second"], lines
    )


def paired_table(output: Path) -> str:
    examples, lines = read_examples(output / "contrapro.jsonl"), []
    for names in PAIRS:
        if all((output / name / "contrapro.json").is_file() for name in names):
            costs = (read_costs(output / f"{name}.scores", examples) for name in names)
            system, baseline = (list(map(prefers_correct, each)) for each in costs)
            test = compare(system, baseline)
            titles = [TITLES.get(name, "Annotation, shuffled antecedents") for name in names]
            accuracies = [f"{100 * sum(each) / len(each):.1f}" for each in (system, baseline)]
            difference = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * x for x in (test.difference, *test.interval)))
            p_value = f"{test.p_value:.2g}" if test.p_value > 1e-100 else "< 1e-100"
            lines.append([*titles, f"{len(system):,}", " against ".join(accuracies), difference, p_value])
    return table(["System", "Baseline", "Examples", "ContraPro", "Difference (95%)", "p"], lines)


def antecedent_table(output: Path) -> str:
    """The annotation model on the examples whose antecedent is stated."""
    groups = json.loads((output / "annotated/contrapro.json").read_bytes()).get("by_antecedent", {})
    groups.pop("unknown", None)
    total = sum(counts["total"] for counts in groups.values())
    groups["all"] = {"total": total, "accuracy": sum(counts["correct"] for counts in groups.values()) / max(1, total)}
    lines = [[f"resolver: {name}", f"{counts['total']:,}", percent(counts)] for name, counts in groups.items()]
    return table(["Antecedent", "Examples", "Accuracy of annotation"], lines)


def gold_table(files: list[Path]) -> str:
    lines = []
    for file in files:
        report, name = json.loads(file.read_bytes()), file.parent.name.removesuffix("gold").rstrip("_")
        lines.append([TITLES[name or "annotated"], f"{report['total']:,}", percent(report)])
    return table(["With gold antecedents", "Examples", "Accuracy"], lines)


def table(headers: list[str], lines: list[list[str]]) -> str:
    return tabulate(lines, headers, tablefmt="github", disable_numparse=True)


def draw(rows: list[Row], path: Path) -> None:
    """As in figure 6.4 of Hetzer (2022): accuracy against the speed of training, with BLEU as the size of a mark."""
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="Training speed (updates a CPU second)", ylabel="ContraPro (%)")
    lowest = min(row.bleu for row in rows)
    for number, row in enumerate(sorted(rows, key=lambda row: row.contrapro["accuracy"])):
        accuracy, label = 100 * row.contrapro["accuracy"], f"{row.title}, BLEU {row.bleu:.1f}"
        if row.training is None:
            axes.axhline(accuracy, color="grey", linestyle=":", label=label)
            continue
        place, marker = (row.training.speed, accuracy), "s" if row.sees_german else "o"
        axes.scatter(
            *place, s=60 + 150 * (row.bleu - lowest), marker=marker, color=f"C{number}", alpha=0.75, label=label
        )
    axes.set_title("Squares read the German context. A larger mark has a higher BLEU.", fontsize="medium")
    axes.margins(0.15)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False, labelspacing=1.4, reverse=True, fontsize="small")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, metavar="OUT")
    output = parser.parse_args().output
    rows = [read_row(output, name) for name in TITLES if (output / name / "test.de").is_file()]
    if not rows:
        parser.error(f"{output} holds no finished row")
    tables = [running_text_table(rows), accuracy_table(rows), cost_table(rows), paired_table(output)]
    if (output / "annotated/contrapro.json").is_file():
        tables.append(antecedent_table(output))
    if files := sorted(output.glob("*gold/contrapro.json")):
        tables.append(gold_table(files))
    print(*tables, sep="\n\n")
    draw(rows, output / "figure.png")


if __name__ == "__main__":
    main()

"""Print the table of run.sh, and fail if a model misses its goal."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from fairseq_coref.contrastive.accuracy import break_down, has_expected_words, prefers_correct
from fairseq_coref.contrastive.sets import ContrastiveExample, read_costs, read_examples

CASES = ("alone", "distractor", "swapped", "same sentence")
SOLVED, NEAR_CHANCE = (95, 100), (0, 50)  # percent; chance is 33
GOALS = {"sentence-level": dict.fromkeys(CASES[:3], NEAR_CHANCE), "cadec": {"alone": SOLVED}}
GOAL_WITH_CLUSTERS = dict.fromkeys(CASES[:3], SOLVED)
LEGEND = """
Percent of pronouns right, by contrastive scores / in fairseq-generate's output, on unseen documents.
alone:          the only noun stands 1 to 3 sentences back
distractor:     there is also a noun of another gender, and the two never met in training
swapped:        the same texts, but the clusters point to the other noun, so the pronoun must flip
same sentence:  the antecedent is in the pronoun's sentence (no goal)"""


def last_sentences(log: Path, examples: Sequence[ContrastiveExample]) -> list[str]:
    """Each document's last translation, from the `D-` lines of fairseq-generate."""
    lines = re.findall(r"^D-(\d+)\t\S+\t(.*)$", log.read_text(encoding="utf-8"), re.MULTILINE)
    translations = {int(number): text for number, text in lines}
    return [translations[end - 1] for end in accumulate(len(example.source_context) + 1 for example in examples)]


def percentages(folder: Path, examples: Sequence[ContrastiveExample]) -> dict[str, list[float]]:
    contrastive = list(map(prefers_correct, read_costs(folder / "scores", examples)))
    generated = list(map(has_expected_words, examples, last_sentences(folder / "generate.txt", examples)))
    tests = [break_down(examples, outcomes)["category"] for outcomes in (contrastive, generated)]
    return {case: [100 * test[case].fraction for test in tests] for case in CASES}


def misses(model: str, results: dict[str, list[float]]) -> Iterator[str]:
    for case, (low, high) in GOALS.get(model, GOAL_WITH_CLUSTERS).items():
        if not all(low <= result <= high for result in results[case]):
            yield f"{model} misses its goal of {low} to {high}% on '{case}'"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", metavar="OUT", type=Path)
    parser.add_argument("models", metavar="MODEL", nargs="+")
    args = parser.parse_args()

    examples = read_examples(args.output / "text" / "test.contrastive.jsonl")
    table = {model: percentages(args.output / model, examples) for model in args.models}
    print("model".ljust(20), *(case.rjust(15) for case in CASES))
    for model, results in table.items():
        print(model.ljust(20), *("{:.1f} / {:5.1f}".format(*results[case]).rjust(15) for case in CASES))
    print(LEGEND)
    sys.exit("\n".join(miss for model, results in table.items() for miss in misses(model, results)) or None)


if __name__ == "__main__":
    main()

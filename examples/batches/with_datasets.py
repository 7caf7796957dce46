"""Adds a column `rewritten` to a Hugging Face dataset: python with_datasets.py MODEL INPUT.jsonl OUTPUT.jsonl"""

import sys
from functools import cache

from datasets import Dataset

from fairseq_coref import Resolver

load = cache(Resolver.load)  # once in each process


def rewrite(texts: list[str], model: str) -> dict[str, list[str]]:
    return {"rewritten": [result.rewrite().text for result in load(model)(texts)]}


if __name__ == "__main__":
    model, source, target = sys.argv[1:]
    dataset = Dataset.from_json(source)
    # The cache knows a model by its name alone, and would give old results for new weights.
    dataset = dataset.map(
        rewrite, input_columns="text", batched=True, fn_kwargs={"model": model}, load_from_cache_file=False
    )
    dataset.to_json(target, force_ascii=False)

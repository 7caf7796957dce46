"""The worker that times fastcoref. It runs in fastcoref's environment, and imports nothing of fairseq_coref."""

from typing import Any

import torch
from fastcoref import FCoref

from benchmarking.timing import Figures, Job, Stopwatch, serve


def measure(job: Job) -> Figures:
    torch.set_num_threads(job["threads"])
    model = FCoref(job["model"], device="cpu", nlp=None, enable_progress_bar=False)
    batching = {"max_tokens_in_batch": job["max_tokens"]} if "max_tokens" in job else {}
    texts = [document["words"] for document in job["documents"]]
    model.predict([texts[0][:1000]], is_split_into_words=True)  # warm up
    total, encoder = Stopwatch(job), Stopwatch(job)
    encoder.follow(model.model.base_model)
    for _ in range(job["repeats"]):
        with total:
            results = model.predict(texts, is_split_into_words=True, **batching)
    return {
        "words": sum(map(len, texts)),
        "seconds": total.seconds / job["repeats"],
        "encoder_seconds": encoder.seconds / job["repeats"],
        "parameters": sum(weight.numel() for weight in model.model.parameters()),
        "clusters": list(map(word_clusters, results)),
    }


def word_clusters(result: Any) -> list[list[tuple[int, int]]]:
    """fastcoref's spans are of subwords, so several can cover the same words. The first of those counts."""
    cluster_of: dict[tuple[int, int], int] = {}
    for span, number in sorted((span, number) for number, spans in enumerate(result.clusters) for span in spans):
        if words := result.char_map[span][1]:  # else it begins or ends with a special token or padding
            cluster_of.setdefault((words[0], words[1] - 1), number)
    clusters: dict[int, list[tuple[int, int]]] = {}
    for words, number in sorted(cluster_of.items()):
        clusters.setdefault(number, []).append(words)
    return sorted(cluster for cluster in clusters.values() if len(cluster) > 1)


if __name__ == "__main__":
    serve(measure)

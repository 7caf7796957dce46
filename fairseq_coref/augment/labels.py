"""Cluster labels (Hetzer 2022, 6.2.1): for each subword, the clusters that it belongs to."""

import numpy as np
from numpy.typing import NDArray

from fairseq_coref.augment.window import Window


def cluster_labels(window: Window, dimensions: int) -> list[NDArray[np.bool_]]:
    """A multi-hot (subwords, dimensions) array for each sentence of the window.

    Clusters take dimensions in the order of their first mentions. If there are more clusters than dimensions, those
    mentioned last keep their labels and the others get none.
    """
    clusters = list(window.clusters)
    if len(clusters) > dimensions:
        clusters = sorted(sorted(clusters, key=max, reverse=True)[:dimensions])
    labels = [np.zeros((len(sentence), dimensions), dtype=np.bool_) for sentence in window.sentences]
    for dimension, cluster in enumerate(clusters):
        for mention in cluster:
            labels[mention.sentence][mention.start_subword : mention.stop_subword, dimension] = True
    return labels

"""Clusters for a translator: subword alignment, labels and inline annotation. Never imports torch."""

from fairseq_coref.augment.annotation import MARKER_SYMBOLS, AnnotationOptions, Markers, annotate
from fairseq_coref.augment.corpus.cluster_files import read_passages
from fairseq_coref.augment.corpus.prepared import PreparedFolder, PreparedSplit, is_prepared
from fairseq_coref.augment.labels import cluster_labels
from fairseq_coref.augment.passage import Passage, TextMention
from fairseq_coref.augment.resolution import Resolving, make_windows
from fairseq_coref.augment.subwords import tokenizer_from_state
from fairseq_coref.augment.subwords.models import Subwords, Tokenizer
from fairseq_coref.augment.window import MAX_CONTEXT, SubwordMention, Window

__all__ = [
    "MARKER_SYMBOLS",
    "MAX_CONTEXT",
    "AnnotationOptions",
    "Markers",
    "Passage",
    "PreparedFolder",
    "PreparedSplit",
    "Resolving",
    "SubwordMention",
    "Subwords",
    "TextMention",
    "Tokenizer",
    "Window",
    "annotate",
    "cluster_labels",
    "is_prepared",
    "make_windows",
    "read_passages",
    "tokenizer_from_state",
]

"""What tells a subset of the data from any other, wherever it lies. Checkpoints keep these, so they must not change."""

import hashlib
import json
from functools import singledispatch
from pathlib import Path

from fairseq import utils
from fairseq.tasks import FairseqTask

from fairseq_coref.augment.corpus.prepared import PreparedFolder, table_stem
from fairseq_coref.hashing import file_digest
from fairseq_coref.plugin.coref.task import CorefTask
from fairseq_coref.plugin.translation.task import CorefTranslationTask


@singledispatch
def digest_of(task: FairseqTask, subset: str) -> str:
    raise NotImplementedError(type(task))


@digest_of.register
def _of_corpora(task: CorefTask, subset: str) -> str:
    digest = hashlib.sha256()
    for corpus in task.dataset(subset).corpora:
        for document in corpus.documents:
            entities = sorted(sorted(each.word_ranges for each in entity.mentions) for entity in document.entities)
            digest.update(json.dumps([document.words, document.sentence_starts, entities]).encode())
    return digest.hexdigest()


@digest_of.register
def _of_prepared_split(task: CorefTranslationTask, subset: str) -> str:
    files, paths = [], utils.split_paths(task.cfg.data)
    tables = ["source", "target", "position", "role", "candidates", *["mentions"] * task.spec.inputs.needs_clusters]
    for folder in map(PreparedFolder, paths if task.command.trains_on(subset) else paths[:1]):
        folder.split(subset)  # it must be there
        languages = folder.source_lang, folder.target_lang
        files += [Path(f"{table_stem(folder.path, subset, table, languages)}.bin") for table in tables]
    return file_digest(*filter(Path.exists, files))

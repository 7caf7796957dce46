"""What the task needs to know of the fairseq command around it. From Python there is none, and defaults apply."""

from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq import utils
from fairseq.file_io import PathManager
from omegaconf import OmegaConf

from fairseq_coref.augment import PreparedFolder
from fairseq_coref.errors import InputError
from fairseq_coref.plugin import repairs
from fairseq_coref.plugin.resuming import Start, find_start
from fairseq_coref.pretrained.weights import verify_checksums

_DEFAULT_MAX_SUBWORDS = 4096


class Command:
    def __init__(self, task_cfg: Any) -> None:
        self._task, self._root = task_cfg, repairs.training_config(task_cfg)

    def setting(self, key: str) -> Any:
        return None if self._root is None else OmegaConf.select(self._root, key, throw_on_missing=False)

    @property
    def is_generation(self) -> bool:
        return self.setting("common_eval.path") is not None

    @property
    def shard(self) -> tuple[int, int]:
        """`--shard-id` and `--num-shards`, which fairseq-generate itself ignores."""
        shard = self.setting("dataset.shard_id"), self.setting("dataset.num_shards")
        return shard if self.is_generation else (0, 1)

    @property
    def max_subwords(self) -> int:
        return self.setting("dataset.max_tokens_valid") or self.setting("dataset.max_tokens") or _DEFAULT_MAX_SUBWORDS

    @property
    def checkpoint_metric(self) -> str:
        return self.setting("checkpoint.best_checkpoint_metric") or "loss"

    def trains_on(self, split: str) -> bool:
        return not self.is_generation and split == (self.setting("dataset.train_subset") or "train")

    @cached_property
    def start(self) -> Start | None:
        return None if self._root is None or self.is_generation else find_start(self._root)

    def check_and_adjust(self, folder: PreparedFolder) -> None:
        """Refuse now what would fail after the first epoch, and score generation on text instead of subwords."""
        if self._root is None:
            return
        if not self.is_generation:
            if not self._root.dataset.disable_validation:
                self._check_metric(folder, self._root.dataset.valid_subset.split(",")[0])
            return
        if not self._root.checkpoint.checkpoint_suffix and self._root.checkpoint.checkpoint_shard_count == 1:
            for path in utils.split_paths(self._root.common_eval.path):
                if not PathManager.isfile(path):
                    raise InputError(f"--path {path}: no such file")
                verify_checksums(Path(PathManager.get_local_path(path)))
        shard, shards = self.shard
        if not 0 <= shard < shards:
            raise InputError(f"--shard-id must be from 0 to {shards - 1}, not {shard}")
        if getattr(self._root.scoring, "_name", self._root.scoring) == "bleu":
            self._root.scoring = {"_name": "signed_bleu"}

    def _check_metric(self, folder: PreparedFolder, subset: str) -> None:
        metric, is_contrastive = self.checkpoint_metric, folder.split(subset).is_contrastive
        if metric == "contrapro" and not is_contrastive:
            raise InputError(
                "--best-checkpoint-metric contrapro needs a contrastive split first in --valid-subset; "
                "`fairseq-coref prepare --contrastive NAME FILE` makes one"
            )
        if metric == "bleu" and (not self._task.eval_bleu or is_contrastive or self.trains_on(subset)):
            raise InputError(
                "--best-checkpoint-metric bleu needs --eval-bleu, and a held-out ordinary split first in --valid-subset"
            )

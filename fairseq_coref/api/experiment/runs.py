"""Training and scoring each setting and seed once. A record in each run's folder says what is finished."""

import hashlib
import json
import logging
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fairseq_coref
from fairseq_coref.api.experiment.grid import Grid, Setting
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.output import atomic_path

log = logging.getLogger(__name__)

RECORD_VERSION = 1

Scores = dict[tuple[str, str], dict[int, float]]  # CoNLL F1 by setting and test, then by seed


@dataclass(frozen=True)
class Experiment:
    grid: Grid
    data: Path
    out: Path
    more_flags: Sequence[str] = ()  # for every training

    def run(self, settings: Sequence[Setting]) -> Scores:
        for test in {test for setting in settings for test in setting.tests}:
            if not (path := self.data / self.grid.tests[test]).exists():
                raise InputError(f"{path}: the test {test} does not exist")
        scores: Scores = {}
        for setting in settings:
            for seed in self.grid.seeds_of(setting):
                for test, score in self._score(setting, seed, self._train(setting, seed)).items():
                    scores.setdefault((setting.name, test), {})[seed] = score
        return scores

    def _train(self, setting: Setting, seed: int) -> dict[str, Any]:
        folder, recipe = self._folder(setting, seed), [[str(self.data.resolve())], *self._recipe(setting, seed)]
        record = _read_record(folder) or {"version": RECORD_VERSION, "recipe": recipe, "trained": False, "scores": {}}
        if record["recipe"] != recipe:
            raise InputError(
                f"{folder} was started with other flags or data; remove it, or choose another output folder"
            )
        if record["trained"]:
            return record
        _write_record(folder, record)
        log.info("training %s with seed %d; the log is %s", setting.name, seed, folder / "train.log")
        command: list[str | Path] = [
            Path(sysconfig.get_path("scripts"), "fairseq-train"),
            self.data,
            "--save-dir",
            folder,
        ]
        command += ["--user-dir", Path(fairseq_coref.__file__).parent, "--task", "coref", "--arch", "coref_bert"]
        command += ["--no-epoch-checkpoints", "--log-format", "simple", *recipe[-1]]
        if parent := self._parent(setting, seed):
            command += ["--finetune-from-model", self._folder(*parent) / "checkpoint_best.pt"]
        with (folder / "train.log").open("a", encoding="utf-8") as output:
            process = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
            output.write(process.stderr)
        if process.returncode and not (folder / "checkpoint_last.pt").exists():
            (folder / "run.json").unlink()  # there is nothing to resume, so the flags may be mended
        _check(process, f"training {setting.name}")
        if not (folder / "checkpoint_best.pt").exists():  # nothing was validated
            (folder / "checkpoint_last.pt").rename(folder / "checkpoint_best.pt")
        record["trained"] = True
        _write_record(folder, record)
        (folder / "checkpoint_last.pt").unlink(missing_ok=True)
        return record

    def _score(self, setting: Setting, seed: int, record: dict[str, Any]) -> dict[str, float]:
        """The CoNLL F1 on each of the setting's tests. One process scores all that the record lacks."""
        folder, files = self._folder(setting, seed), {test: self.grid.tests[test] for test in setting.tests}
        keys = {file: " ".join([file, _digest(self.data / file), *self.grid.evaluate_flags]) for file in files.values()}
        if missing := [file for file, key in keys.items() if key not in record["scores"]]:
            arguments = [folder / "checkpoint_best.pt", *(self.data / file for file in missing)]
            command = [sys.executable, "-m", "fairseq_coref", "evaluate", *map(str, arguments), "--json"]
            command += ["--no-progress-bar", *self.grid.evaluate_flags]
            process = subprocess.run(command, capture_output=True, text=True)
            _check(process, f"scoring {setting.name}")
            report = json.loads(process.stdout)
            reports = report["by_corpus"] if len(missing) > 1 else [report]
            record["scores"] |= {keys[file]: each for file, each in zip(missing, reports, strict=True)}
            _write_record(folder, record)
        return {test: record["scores"][keys[file]]["conll"] for test, file in files.items()}

    def _recipe(self, setting: Setting, seed: int) -> list[list[str]]:
        """The flags of the run's ancestors, and then its own."""
        parent = self._parent(setting, seed)
        return [*(self._recipe(*parent) if parent else []), [*setting.flags, *self.more_flags, "--seed", str(seed)]]

    def _parent(self, setting: Setting, seed: int) -> tuple[Setting, int] | None:
        if setting.parent is None:
            return None
        parent = self.grid.settings[setting.parent]
        return parent, self.grid.first_seed if parent.once else seed

    def _folder(self, setting: Setting, seed: int) -> Path:
        return self.out / setting.name / f"seed{seed}"


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _check(process: subprocess.CompletedProcess[str], work: str) -> None:
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        raise InputError(f"{work} failed: {cause}")


def _read_record(folder: Path) -> dict[str, Any] | None:
    path = folder / "run.json"
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        if record["version"] <= RECORD_VERSION and record.keys() >= {"recipe", "trained", "scores"}:
            return record
    except (ValueError, KeyError, TypeError):
        pass
    raise FormatError(path, None, "damaged, or written by a newer fairseq_coref")


def _write_record(folder: Path, record: dict[str, Any]) -> None:
    with atomic_path(folder / "run.json") as path:
        path.write_text(json.dumps(record, indent=2), encoding="utf-8")

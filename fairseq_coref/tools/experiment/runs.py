"""Training and scoring each setting and seed once. A record in each run's folder says what is finished."""

import json
import logging
import re
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import fairseq_coref
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.output import write_lines
from fairseq_coref.tools.experiment.grid import Grid, Setting
from fairseq_coref.tools.experiment.inputs import digest_of_bytes, digest_of_input, named_inputs

log = logging.getLogger(__name__)

RECORD_VERSION = 1
_NEWS = re.compile(r" \| (INFO|WARNING) \| fairseq_coref\.plugin\.training\.\w+ \| (.*)")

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
        runs = [
            (each, seed) for each in settings for seed in ([self.grid.first_seed] if each.once else self.grid.seeds)
        ]
        digest_of = cache(partial(digest_of_input, self.data))
        records = [self._record(setting, seed, digest_of) for setting, seed in runs]  # refuse before hours are spent
        scores: Scores = {}
        for (setting, seed), record in zip(runs, records, strict=True):
            self._train(setting, seed, record)
            for test, score in self._score(setting, seed, record).items():
                scores.setdefault((setting.name, test), {})[seed] = score
        return scores

    def _record(self, setting: Setting, seed: int, digest_of: Callable[[str, str], str | None]) -> dict[str, Any]:
        """What is finished of a run, if it was started with the same flags and files as it would be now."""
        folder, flags = self._folder(setting, seed), self._recipe(setting, seed)
        recipe = [[str(self.data.resolve())], *flags]
        digests = {" ".join(named): digest_of(*named) for each in flags for named in named_inputs(each)}
        record = _read_record(folder) or {"version": RECORD_VERSION, "recipe": recipe, "trained": False, "scores": {}}
        advice = "remove it, or choose another output folder"
        if record["recipe"] != recipe:
            raise InputError(f"{folder} was started with other flags or data; {advice}")
        if "inputs" not in record and (folder / "checkpoint_best.pt").exists():
            record["scores"] = {}  # the release that kept no digests also scored CoNLL-U otherwise
        for name, digest in digests.items():
            if digest and record.setdefault("inputs", {}).setdefault(name, digest) != digest:
                raise InputError(f"{folder} was started before {name} changed; {advice}")
        return {"inputs": {}} | record

    def _train(self, setting: Setting, seed: int, record: dict[str, Any]) -> None:
        folder = self._folder(setting, seed)
        last, best = folder / "checkpoint_last.pt", folder / "checkpoint_best.pt"
        _write_record(folder, record)
        if not record["trained"]:
            log.info("training %s with seed %d; the log is %s", setting.name, seed, folder / "train.log")
            process = _run_logged(self._command(setting, seed), folder / "train.log")
            if process.returncode and not last.exists():
                (folder / "run.json").unlink()  # there is nothing to resume, so the flags may be mended
            _check(process, f"training {setting.name}")
            record["trained"] = True
            _write_record(folder, record)
            if best.exists():
                last.unlink(missing_ok=True)
        if last.exists() and not best.exists():  # nothing was validated
            last.rename(best)

    def _command(self, setting: Setting, seed: int) -> list[str | Path]:
        command: list[str | Path] = [Path(sysconfig.get_path("scripts"), "fairseq-train"), self.data]
        command += ["--user-dir", Path(fairseq_coref.__file__).parent, "--task", "coref", "--arch", "coref_bert"]
        command += ["--save-dir", self._folder(setting, seed), "--log-format", "simple"]
        command += self._recipe(setting, seed)[-1]
        if parent := self._parent(setting, seed):
            command += ["--finetune-from-model", self._folder(*parent) / "checkpoint_best.pt"]
        return command

    def _score(self, setting: Setting, seed: int, record: dict[str, Any]) -> dict[str, float]:
        """The CoNLL F1 on each of the setting's tests. One process scores all that the record lacks."""
        folder, files = self._folder(setting, seed), {test: self.grid.tests[test] for test in setting.tests}
        flags = self.grid.evaluate_flags
        keys = {file: " ".join([file, digest_of_bytes(self.data / file), *flags]) for file in files.values()}
        if missing := [file for file, key in keys.items() if key not in record["scores"]]:
            arguments = [folder / "checkpoint_best.pt", *(self.data / file for file in missing)]
            command = [sys.executable, "-m", "fairseq_coref", "evaluate", *map(str, arguments), "--json"]
            command += ["--no-progress-bar", *flags]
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


def _run_logged(command: Sequence[str | Path], path: Path) -> subprocess.CompletedProcess[str]:
    """Append a training's output to `path`, and show what it needs and when it ends. Its last line is kept."""
    last_line = ""
    with (
        path.open("a", buffering=1, encoding="utf-8") as output,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as process,
    ):
        try:
            for line in process.stdout or ():
                output.write(line)
                last_line = line.strip() or last_line
                if news := _NEWS.search(line):
                    log.log(logging.INFO if news[1] == "INFO" else logging.WARNING, "%s", news[2])
        except BaseException:
            process.terminate()
            raise
    return subprocess.CompletedProcess(command, process.returncode, stderr=last_line)


def _check(process: subprocess.CompletedProcess[str], work: str) -> None:
    if process.returncode < 0:
        hint = ", as the system does when memory runs out" if process.returncode == -9 else ""
        raise InputError(f"{work} was ended by signal {-process.returncode}{hint}; the same command goes on")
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
    write_lines(folder / "run.json", [json.dumps(record, indent=2)])

"""Many runs of `fairseq-hydra-train` in one process, at a third of the cost of a process for each."""

import gc
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import tests.launch  # noqa: F401 (it warms up the fork server)


@contextmanager
def hydra_trainer(folder):
    """Yields a function that takes the command's arguments, and raises what it raises. The log is folder/log."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), _enter, (folder,)) as pool:
        yield lambda *arguments: pool.submit(_train, list(map(str, arguments))).result()


def _enter(folder):
    os.chdir(folder)
    os.environ["HYDRA_FULL_ERROR"] = "1"
    log = os.open("log", os.O_WRONLY | os.O_CREAT)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    gc.freeze()  # or each collection walks all of torch


def _train(arguments):
    from fairseq import checkpoint_utils
    from fairseq_cli.hydra_train import cli_main
    from hydra.core.config_store import ConfigStore

    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # the last run's score
    sys.argv = ["fairseq-hydra-train", *arguments]
    try:
        cli_main()
    finally:
        schema = f"{arguments[arguments.index('--config-name') + 1]}.yaml"
        del ConfigStore.instance().repo[schema]  # hydra copies the whole store in every run

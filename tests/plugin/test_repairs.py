import re
import shutil
import sys
import traceback
from argparse import Namespace

import pytest
from fairseq import utils
from fairseq.tasks import TASK_REGISTRY
from torch.multiprocessing import ProcessRaisedException

import fairseq_coref.plugin  # noqa: F401
from fairseq_coref.errors import FormatError, InputError
from tests.launch import USER_DIR


@pytest.mark.parametrize("user_dir", ["fairseq_coref", str(USER_DIR), f"{USER_DIR}/../fairseq_coref/"])
def test_the_imported_package_may_be_the_user_dir_too(user_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    utils.import_user_module(Namespace(user_dir=user_dir))
    assert TASK_REGISTRY["coref"].__module__ == "fairseq_coref.plugin.coref.task"


def test_a_second_copy_gets_a_clear_message(tmp_path):
    copy = shutil.copytree(USER_DIR, tmp_path / "fairseq_coref")
    with pytest.raises(InputError, match="another copy is already imported"):
        utils.import_user_module(Namespace(user_dir=str(copy)))


def test_a_spawned_worker_s_error_is_one_line(monkeypatch, capsys):
    try:
        raise FormatError("train.conll", 7, "never closed")
    except FormatError:
        error = ProcessRaisedException(f"-- Process 0 terminated:\n{traceback.format_exc()}", 0, 1)
    monkeypatch.setattr(sys, "argv", ["fairseq-train"])
    sys.excepthook(type(error), error, None)
    assert capsys.readouterr().err == "error: train.conll:7: never closed\n"


def test_training_starts_without_warnings_about_fairseq_s_code(trained):
    assert not re.search("hydra|pin_memory|torch.cuda.amp", trained[1].stderr, re.IGNORECASE)

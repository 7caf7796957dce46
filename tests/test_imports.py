"""Using a model changes nothing in the user's process."""

import subprocess
import sys

SCRIPT = """
import logging, sys
hook, handle_error = sys.excepthook, logging.Handler.handleError
from fairseq_coref import Resolver
assert "fairseq" not in sys.modules
from fairseq_coref import Translator
from fairseq import checkpoint_utils
assert not [name for name in sys.modules if name.startswith("fairseq_coref.plugin")]
assert sys.excepthook is hook and logging.Handler.handleError is handle_error and not logging.root.handlers
assert checkpoint_utils.load_checkpoint.__code__.co_name != "repaired"
"""


def test_importing_the_models_patches_nothing():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)

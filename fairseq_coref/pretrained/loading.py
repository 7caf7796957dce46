"""What resolvers and translators share in loading a model through transformers."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_coref.errors import InputError


@contextmanager
def loading(name: str, role: str = "") -> Iterator[None]:
    """Silence transformers' reports on unused weights, and turn its many kinds of failure into one line."""
    try:
        with quietly(keep_bars=not Path(name).is_dir()):  # a download keeps its bar
            yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(f"{role}{name}: cannot be downloaded: {error.strerror}") from error
        what = (
            "cannot load this folder"
            if Path(name).is_dir()
            else "no such file or folder, and no such model within reach"
        )
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{role}{name}: {what} ({reason})") from error


@contextmanager
def quietly(keep_bars: bool = False) -> Iterator[None]:
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not keep_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()

"""The digest of files' bytes. Prepared folders, experiments and checkpoints keep it, so it must not change."""

import hashlib
import os
from pathlib import Path


def file_digest(*paths: str | os.PathLike[str]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with Path(path).open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
    return digest.hexdigest()

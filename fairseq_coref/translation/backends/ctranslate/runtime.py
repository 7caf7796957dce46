"""A converted model in memory."""

import ctypes
import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch


class Runtime:
    """CTranslate2's own object survives neither a pickle nor a fork. This loads it again, from the same bytes."""

    def __init__(self, files: Mapping[str, bytes | mmap.mmap], options: Mapping[str, Any]) -> None:
        self._files, self._options = files, options
        self._by_process: dict[int, Any] = {}

    @classmethod
    def load(cls, folder: Path, device: torch.device, compute_type: str) -> "Runtime":
        """The folder may be removed afterwards: its files stay mapped."""
        files = {}
        for path in folder.iterdir():
            with path.open("rb") as file:
                files[path.name] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        runtime = cls(files, {"device": device.type, "device_index": device.index or 0, "compute_type": compute_type})
        runtime._start(str(folder), None)
        return runtime

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bytes(), self._options)

    def __del__(self) -> None:
        """A parent process's object is never freed, since that would wait forever for the parent's threads."""
        for process, translator in self._by_process.items():
            if process != os.getpid():
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(translator))

    @property
    def translator(self) -> Any:
        if os.getpid() not in self._by_process:
            self._start("model", self._bytes())
        return self._by_process[os.getpid()]

    def _bytes(self) -> dict[str, bytes]:
        return {name: content[:] for name, content in self._files.items()}

    def _start(self, path: str, files: Mapping[str, bytes] | None) -> None:
        import ctranslate2

        threads = torch.get_num_threads()
        self._by_process[os.getpid()] = ctranslate2.Translator(
            path, files=files, intra_threads=threads, **self._options
        )

"""Rows of unequal length on disk, in the format of fairseq's memory-mapped datasets: `NAME.bin` and `NAME.idx`."""

import shutil
import struct
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fairseq_coref.errors import FormatError

_HEADER = struct.Struct("<9sQBQ")  # magic, version, dtype code, rows; then int32 sizes, then int64 byte offsets
_MAGIC = b"MMIDIDX\x00\x00"
_DTYPES: dict[int, np.dtype] = {1: np.dtype("u1"), 4: np.dtype("<i4"), 5: np.dtype("<i8"), 8: np.dtype("<u2")}


class Rows:
    """A read-only, memory-mapped list of arrays."""

    def __init__(self, stem: Path) -> None:
        self._stem = stem
        index, values = _mapped(Path(f"{stem}.idx")), _mapped(Path(f"{stem}.bin"))
        damage = FormatError(
            f"{stem}.idx", None, f"is damaged, or does not fit {stem.name}.bin; prepare the data again"
        )
        if len(index) < _HEADER.size:
            raise damage
        magic, version, code, count = _HEADER.unpack(index[: _HEADER.size].tobytes())
        if (magic, version) != (_MAGIC, 1) or code not in _DTYPES or len(index) != _HEADER.size + 12 * count:
            raise damage
        self.sizes: NDArray[np.int32] = np.frombuffer(index, "<i4", count, _HEADER.size)
        self._offsets = np.frombuffer(index, "<i8", count, _HEADER.size + 4 * count)
        self._itemsize = _DTYPES[code].itemsize
        if len(values) != (int(self._offsets[-1]) + int(self.sizes[-1]) * self._itemsize if count else 0):
            raise damage
        self.values = values.view(_DTYPES[code])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: int) -> np.ndarray:
        start = int(self._offsets[row]) // self._itemsize
        return self.values[start : start + int(self.sizes[row])]

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self._stem,)


class RowWriter:
    """Appends rows in constant memory. The files are complete after `close`."""

    def __init__(self, stem: Path, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        for suffix in ("bin", "idx"):  # a running job may have the old files mapped, and would crash if they shrank
            Path(f"{stem}.{suffix}").unlink(missing_ok=True)
        self._values = Path(f"{stem}.bin").open("wb")  # noqa: SIM115
        self._index = Path(f"{stem}.idx").open("wb")  # noqa: SIM115
        self._offsets = tempfile.TemporaryFile(dir=stem.parent)  # noqa: SIM115
        self._index.write(bytes(_HEADER.size))
        self._count = 0

    def extend(self, values: np.ndarray, sizes: np.ndarray) -> None:
        """Add the rows that `sizes` cuts `values` into."""
        starts = np.cumsum(sizes, dtype="<i8") - sizes
        self._offsets.write((self._values.tell() + starts * self._dtype.itemsize).astype("<i8").tobytes())
        self._index.write(sizes.astype("<i4").tobytes())
        self._values.write(values.astype(self._dtype).tobytes())
        self._count += len(sizes)

    def close(self) -> None:
        with self._values, self._index, self._offsets:
            self._offsets.seek(0)
            shutil.copyfileobj(self._offsets, self._index)
            self._index.seek(0)
            code = next(code for code, dtype in _DTYPES.items() if dtype == self._dtype)
            self._index.write(_HEADER.pack(_MAGIC, 1, code, self._count))


def _mapped(path: Path) -> NDArray[np.uint8]:
    if path.stat().st_size == 0:  # an empty file cannot be mapped
        return np.empty(0, dtype=np.uint8)
    return np.asarray(np.memmap(path, dtype=np.uint8, mode="r"))  # a plain array slices faster

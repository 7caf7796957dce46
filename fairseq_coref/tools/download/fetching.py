"""Files and archives from the web. No name that a server sends ever becomes a path: archives are only read."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from fairseq_coref.documents.lines import decode, split_lines
from fairseq_coref.errors import InputError

MAX_FILE_BYTES = 200 * 2**20
MAX_ARCHIVE_BYTES = 10 * 2**30  # packed, and again unpacked
_TIMEOUT_SECONDS = 60
_RETRY = Retry(total=3, backoff_factor=1, status_forcelist=[429, 500, 502, 503, 504])


class Repository(NamedTuple):
    """One commit on GitHub."""

    name: str
    commit: str

    def file(self, path: str) -> str:
        return f"https://raw.githubusercontent.com/{self.name}/{self.commit}/{path}"

    @property
    def archive(self) -> str:
        return f"https://codeload.github.com/{self.name}/zip/{self.commit}"


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_FILE_BYTES:
        raise InputError(f"{name}: is larger than {MAX_FILE_BYTES:,} bytes")
    return archive.read(name)


class Fetcher(AbstractContextManager["Fetcher"]):
    """A mirror serves https://HOST/PATH as MIRROR/HOST/PATH. Archives are kept in `scratch` while they are open."""

    def __init__(self, scratch: Path, mirror: str | None = None) -> None:
        if mirror is not None and not mirror.startswith(("http://", "https://")):
            raise InputError(f"--mirror must start with http:// or https://, not {mirror!r}")
        self._scratch, self._mirror = scratch, mirror
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_RETRY))

    def __exit__(self, *_: object) -> None:
        self._session.close()

    def read(self, url: str) -> bytes:
        return b"".join(self._chunks(url, MAX_FILE_BYTES))

    def read_lines(self, url: str) -> list[str]:
        return list(split_lines(decode([self.read(url)], url), url))

    @contextmanager
    def open_zip(self, url: str) -> Iterator[zipfile.ZipFile]:
        with tempfile.TemporaryFile(dir=self._scratch) as file:
            file.writelines(self._chunks(url, MAX_ARCHIVE_BYTES))
            try:
                with zipfile.ZipFile(file) as archive:
                    if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
                        raise InputError(f"{self._place(url)}: unpacks to more than {MAX_ARCHIVE_BYTES:,} bytes")
                    yield archive
            except (zipfile.BadZipFile, zlib.error, EOFError) as error:
                raise InputError(f"{self._place(url)}: is not a sound zip archive: {error}") from error

    def _place(self, url: str) -> str:
        return url if self._mirror is None else f"{self._mirror.rstrip('/')}/{url.removeprefix('https://')}"

    def _chunks(self, url: str, limit: int) -> Iterator[bytes]:
        url, received = self._place(url), 0
        try:
            with self._session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                if response.status_code != requests.codes.ok:
                    raise InputError(f"{url}: the server answered {response.status_code} {response.reason}")
                with tqdm(desc=url.rpartition("/")[2], unit="B", unit_scale=True, delay=2, disable=None) as progress:
                    for chunk in response.iter_content(2**20):
                        received += len(chunk)
                        if received > limit:
                            raise InputError(f"{url}: is larger than {limit:,} bytes")
                        progress.update(len(chunk))
                        yield chunk
        except requests.RequestException as error:
            raise InputError(f"{url}: the download failed: {error}") from error

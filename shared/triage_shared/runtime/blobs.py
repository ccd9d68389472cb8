"""Content-addressed storage for attachments and records too large for a topic."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from triage_schemas.blobs import FORMAT, blob_name, reference_of
from triage_shared.errors import UserError
from triage_shared.runtime.settings import Settings


def _create(path: str, flags: int) -> int:
    return os.open(path, flags, 0o660)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class _Folder:
    """A file appears whole or not at all, and only its owner and group can read it."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def write(self, name: str, content: bytes, sync: bool) -> None:
        path = self._root / name
        if not self._holds(path, content):
            partial = path.with_suffix(f".{uuid.uuid4().hex}")
            path.parent.mkdir(0o770, parents=True, exist_ok=True)
            try:
                with open(partial, "xb", opener=_create) as file:
                    file.write(content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        if sync:  # An existing file is synced too, because it may not have reached the disk yet.
            for level in (path, *path.parents[: name.count("/") + 1]):
                _sync(level)

    @staticmethod
    def _holds(path: Path, content: bytes) -> bool:
        """Returns whether the file holds this content. A power cut may garble an unsynced file."""
        try:
            return path.read_bytes() == content
        except FileNotFoundError:
            return False

    def read(self, name: str) -> bytes:
        return (self._root / name).read_bytes()

    def remove(self, name: str) -> None:
        (self._root / name).unlink()

    def folders(self, name: str) -> list[str]:
        return [path.name for path in (self._root / name).iterdir()]

    def remove_folder(self, name: str) -> None:
        shutil.rmtree(self._root / name)


class _Bucket:
    """An object store answers a write only once it is durable, and never shows half of one."""

    def __init__(self, url: str) -> None:
        import fsspec

        try:
            self._files, self._root = fsspec.url_to_fs(url.rstrip("/"), use_listings_cache=False)
        except ImportError:
            raise UserError(
                "an s3:// blob store needs Triage installed with its s3 extra"
            ) from None

    @contextmanager
    def _object(self, name: str) -> Iterator[str]:
        """Yields the object's path. Every failure becomes an `OSError`, as with a folder."""
        from botocore.exceptions import BotoCoreError

        try:
            yield f"{self._root}/{name}"
        except BotoCoreError as error:
            raise OSError(f"the blob store did not answer: {error}") from None

    def write(self, name: str, content: bytes, sync: bool) -> None:
        with self._object(name) as path:
            self._files.pipe_file(path, content)

    def read(self, name: str) -> bytes:
        with self._object(name) as path:
            return bytes(self._files.cat_file(path))

    def remove(self, name: str) -> None:
        with self._object(name) as path:
            self._files.rm_file(path)

    def folders(self, name: str) -> list[str]:
        with self._object(name) as path:
            return [found.rpartition("/")[2] for found in self._files.ls(path, detail=False)]

    def remove_folder(self, name: str) -> None:
        with self._object(name) as path:
            self._files.rm(path, recursive=True)


class Blobs:
    """A folder or an S3 bucket. Every call blocks, and raises `OSError` if the store fails."""

    def __init__(self, settings: Settings) -> None:
        url = (settings.blob_url or str(settings.data_dir / "blobs")).removeprefix("file://")
        if "://" in url and not url.startswith("s3://"):
            raise UserError("TRIAGE_BLOB_URL must be a folder or an s3:// URL")
        self._store = _Bucket(url) if "://" in url else _Folder(Path(url).expanduser().absolute())
        self._prefix = settings.topic_prefix

    def _name(self, reference: str, until: date | None = None) -> str:
        try:
            return blob_name(self._prefix, reference, until)
        except ValueError as error:
            raise UserError(str(error)) from None

    def put(self, content: bytes, sync: bool = True, until: date | None = None) -> str:
        """Stores the content durably, and returns its reference.

        `sync=False` does not wait for the disk. It is for content that is also kept elsewhere. With
        `until`, `expire` deletes it after that day, and `get` needs the same day.
        """
        reference = reference_of(content)
        self._store.write(self._name(reference, until), content, sync)
        return reference

    def get(self, reference: str, until: date | None = None) -> bytes:
        """Raises `FileNotFoundError` for a blob that was erased, or is no longer what was put."""
        content = self._store.read(self._name(reference, until))
        if reference_of(content) != reference:
            raise FileNotFoundError(f"the blob {reference} is damaged")
        return content

    def delete(self, reference: str) -> None:
        with suppress(FileNotFoundError):
            self._store.remove(self._name(reference))

    def probe(self) -> None:
        """Writes and deletes a small file, where `put` would write."""
        name = f"{self._prefix}{FORMAT}/probe-{uuid.uuid4().hex}"
        self._store.write(name, b"probe", sync=False)
        self._store.remove(name)

    def expire(self, today: date) -> None:
        """Deletes the blobs whose `until` day has passed."""
        folder = f"{self._prefix}{FORMAT}/until"
        with suppress(FileNotFoundError):  # There are none, or another process is deleting them.
            for day in self._store.folders(folder):
                if day[:1].isdigit() and day < today.isoformat():
                    self._store.remove_folder(f"{folder}/{day}")

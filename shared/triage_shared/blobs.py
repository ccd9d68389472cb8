"""Content-addressed storage for attachments and records too large for a topic."""

import hashlib
import re
import uuid
from functools import cached_property
from typing import Any

from triage_shared.errors import UserError
from triage_shared.settings import Settings

_REFERENCE = re.compile(r"sha256:([0-9a-f]{64})")
_FORMAT = "v1"


def reference_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Blobs:
    """A folder, or any URL that fsspec opens. Every call blocks."""

    def __init__(self, settings: Settings) -> None:
        self._url = settings.blob_url or str(settings.data_dir / "blobs")
        self._prefix = settings.topic_prefix

    @cached_property
    def _store(self) -> tuple[Any, str]:
        import fsspec

        files, root = fsspec.url_to_fs(self._url)
        return files, f"{root}/{self._prefix}{_FORMAT}"

    def _path(self, reference: str) -> tuple[Any, str]:
        if not (match := _REFERENCE.fullmatch(reference)):
            raise UserError("a blob reference is `sha256:` and 64 hex digits")
        files, root = self._store
        return files, f"{root}/{match[1][:2]}/{match[1]}"

    def put(self, content: bytes) -> str:
        reference = reference_of(content)
        files, path = self._path(reference)
        if not files.exists(path):
            files.makedirs(path.rpartition("/")[0], exist_ok=True)
            partial = f"{path}.{uuid.uuid4().hex}"
            files.pipe_file(partial, content)
            files.mv(partial, path)
        return reference

    def get(self, reference: str) -> bytes:
        """Raises `FileNotFoundError` for a blob that was erased."""
        files, path = self._path(reference)
        return bytes(files.cat_file(path))

    def delete(self, reference: str) -> None:
        files, path = self._path(reference)
        if files.exists(path):
            files.rm_file(path)

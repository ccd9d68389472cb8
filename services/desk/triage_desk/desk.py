"""Bundles the profile, settings and clients that every part of the desk needs."""

from collections.abc import Callable
from dataclasses import dataclass

from triage_desk.records.lookups import RecordReader
from triage_desk.settings import DeskSettings
from triage_desk.storage.store import Store
from triage_shared.profile import Profile
from triage_shared.runtime.blobs import Blobs


@dataclass(frozen=True)
class DeskContext:
    profile: Profile
    settings: DeskSettings
    store: Store
    records: RecordReader
    whole_text: Callable[[bytes], str]

    @property
    def blobs(self) -> Blobs:
        return self.store.blobs

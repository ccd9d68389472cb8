"""Loads the inference model when it is first needed, without holding up a ticket for long."""

import threading
import time
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from triage_shared.errors import UserError
from triage_shared.hub import model_files
from triage_shared.settings import Environment, Settings

if TYPE_CHECKING:
    from triage_gate.claims_model import Entailment

_REPO = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_PATIENCE_SECONDS = 30
_RETRY_SECONDS = 300


class ClaimSettings(Environment):
    claims_model: Path | None = Field(None, description="A folder to read instead of downloading.")


def _load(result: "Future[Entailment]") -> None:
    try:
        from triage_gate.claims_model import Entailment

        folder = ClaimSettings().claims_model
        folder = folder or model_files(_REPO, _REVISION, _FILES, Settings().cache_dir)
        result.set_result(Entailment(folder))
    except Exception as error:
        result.set_exception(UserError(f"the claim model cannot be loaded: {error}"))


class Loader:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._result: Future[Entailment] | None = None
        self._started = 0.0

    def model(self, wait: bool) -> "Entailment":
        """Raises `UserError` if loading failed or, without `wait`, is taking long."""
        with self._lock:
            result, age = self._result, time.monotonic() - self._started
            if not result or (age > _RETRY_SECONDS and result.done() and result.exception()):
                result, age = Future(), 0
                self._result, self._started = result, time.monotonic()
                threading.Thread(target=_load, args=(result,), daemon=True).start()
        try:
            return result.result(None if wait else max(0, _PATIENCE_SECONDS - age))
        except TimeoutError:
            raise UserError("the claim model is still being downloaded") from None

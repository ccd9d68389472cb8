"""`triage download`."""

import typer


def register(app: typer.Typer) -> None:
    app.command()(download)


def download() -> None:
    """Fetch the claim model ahead of its first use.

    It checks sentences that a reviewer or a language model has reworded, and takes 370 MB of
    TRIAGE_CACHE_DIR. With the model in place, this only checks that it loads.
    """
    from triage_gate.claims_loader import Loader

    Loader().model(wait=True)

"""The one shape that every failed tool call takes."""

from triage_schemas.findings import ToolError, ToolErrorKind


class ToolFailureError(Exception):
    def __init__(self, kind: ToolErrorKind, message: str) -> None:
        super().__init__(kind)
        self.error = ToolError(kind=kind, message=message[:300])
        self.is_outage = kind in ("timeout", "unreachable")  # otherwise the server did answer

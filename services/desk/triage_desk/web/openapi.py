"""Builds the admin API's OpenAPI document from the models that the API reads and writes."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from triage_desk.review.operations import OPERATIONS
from triage_desk.tickets.model import AuditEntry, DeskTicket, FiledDecision
from triage_desk.web.navigation import QueueFilter
from triage_schemas.decision import Risk

INTERNAL = {"last_operation", "traceparent", "name_words", "tally"}  # The API hides these fields.
# A key is no reviewer, so it cannot take a ticket.
_OPERATIONS = {name: model for name, model in OPERATIONS.items() if name != "take"}


class OpenCaution(BaseModel):
    code: str
    detail: str
    need: str
    risk: Risk


class TicketWithCautions(DeskTicket):
    cautions: list[OpenCaution]


class WholeTicket(TicketWithCautions):
    filed: list[FiledDecision]
    audit: list[AuditEntry]


class Tickets(BaseModel):
    tickets: list[DeskTicket]


class ErrorBody(BaseModel):
    error: str
    cautions: list[str] = []


def _json(model: type[BaseModel]) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}}


def _operation(name: str, summary: str, answer: type[BaseModel], **more: Any) -> dict[str, Any]:
    refused = "401 without an admin key, 404 for no such ticket, 409 for an outdated `version`."
    responses = {
        "200": {"description": "Done.", "content": _json(answer)},
        "default": {"description": f"Refused, as with {refused}", "content": _json(ErrorBody)},
    }
    return {"operationId": name, "summary": summary, "responses": responses, **more}


@cache
def document() -> dict[str, Any]:
    mode: JsonSchemaMode = "validation"
    models: list[type[BaseModel]] = [Tickets, TicketWithCautions, WholeTicket, ErrorBody]
    models += _OPERATIONS.values()
    _, found = models_json_schema(
        [(model, mode) for model in models], ref_template="#/components/schemas/{model}"
    )
    schemas = found["$defs"]
    for shown in (DeskTicket, TicketWithCautions, WholeTicket):
        for name in INTERNAL:
            del schemas[shown.__name__]["properties"][name]
    filters = QueueFilter.model_json_schema()["properties"] | {"owner": {"type": "string"}}
    query = [{"name": name, "in": "query", "schema": schema} for name, schema in filters.items()]
    ref = [{"name": "ref", "in": "path", "required": True, "schema": {"type": "string"}}]
    paths = {
        "/api/tickets": {"get": _operation("list", "List tickets", Tickets, parameters=query)},
        "/api/tickets/{ref}": {"get": _operation("read", "Read one", WholeTicket, parameters=ref)},
    }
    for name, model in _OPERATIONS.items():
        body = {"required": True, "content": _json(model)}
        post = _operation(name, name.title(), TicketWithCautions, parameters=ref, requestBody=body)
        paths[f"/api/tickets/{{ref}}/{name}"] = {"post": post}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Triage admin API", "version": version("triage")},
        "security": [{"adminKey": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"adminKey": {"type": "http", "scheme": "bearer"}},
        },
    }

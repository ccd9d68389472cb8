import json
import re
from functools import reduce
from pathlib import Path

from jsonschema import Draft202012Validator

from triage_shared.kafka.contracts import asyncapi, documents

SCHEMAS = Path(__file__).parents[2] / "schemas"


def test_the_generated_files_are_current():
    stored = {
        path.relative_to(SCHEMAS).as_posix(): path.read_text() for path in SCHEMAS.rglob("*.json")
    }
    assert stored == documents(), "run `make schemas`"


def test_every_reference_in_the_asyncapi_document_resolves():
    document = asyncapi()
    paths = re.findall(r'"\$ref": "#/([^"]+)"', json.dumps(document))
    assert paths
    for path in paths:
        assert reduce(dict.get, path.split("/"), document) is not None, path


def test_the_inbound_schema_allows_a_gateways_own_fields_but_needs_a_sender():
    schema = Draft202012Validator(json.loads(documents()["json/inbound-ticket.json"]))
    assert schema.is_valid({"from": "ana@example.test", "body": "Hello", "channel": "chat"})
    assert not schema.is_valid({"body": "Hello"})

import json
from contextlib import ExitStack, closing

import pytest

from triage_cli.inputs.items import to_record
from triage_cli.profiles import open_profile
from triage_extractor.quota import Lane
from triage_extractor.settings import ExtractorSettings
from triage_extractor.stage import Extractor
from triage_schemas import topics
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.limits import Limits
from triage_shared.runtime.settings import Settings


class Lanes:
    """Both of the extractor's lanes. Takes a raw email, or a JSON ticket as a dict."""

    def __init__(self, config, settings):
        blobs = Blobs(settings) if settings.keep_blobs else None
        self.fast = Extractor(
            config, blobs, Limits(), ExtractorSettings(), Lane(fast=True, seconds=5)
        )
        self.slow = Extractor(config, blobs, Limits(), ExtractorSettings(), Lane(fast=False))
        self.topics = []

    @staticmethod
    def arrival(content):
        if isinstance(content, dict):
            return accept(to_record(json.dumps(content).encode()))
        return accept(to_record(content, {topics.CONTENT_TYPE_HEADER: topics.RAW_MAIL}))

    def __call__(self, content):
        outputs = [self.fast.extract(self.arrival(content))]
        if outputs[0].topic == topics.INBOUND_SLOW:
            outputs.append(self.slow.extract(outputs[0].envelope))
        self.topics = [output.topic for output in outputs]
        return outputs[-1].envelope

    def close(self):
        self.fast.close()
        self.slow.close()


@pytest.fixture(scope="session")
def store_config():
    return open_profile("store").config


@pytest.fixture(scope="session")
def extract(store_config):
    with closing(Lanes(store_config, Settings(keep_blobs=False))) as lanes:
        yield lanes


@pytest.fixture(scope="session")
def read(extract):
    return lambda content: extract(content).message


@pytest.fixture
def extract_with(store_config, monkeypatch):
    """`extract_with(max_attachments=3)` gives lanes under those TRIAGE_* settings."""
    with ExitStack() as stack:

        def open_lanes(**settings):
            for name, value in {"keep_blobs": False, **settings}.items():
                monkeypatch.setenv(f"TRIAGE_{name.upper()}", str(value))
            return stack.enter_context(closing(Lanes(store_config, Settings())))

        yield open_lanes

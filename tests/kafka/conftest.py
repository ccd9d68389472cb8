import pytest


@pytest.fixture
def bus(runtime):
    return runtime.bus

"""What `make up` does while its services are not ready."""

import pytest

from deploy.processes import StartError, free_port
from deploy.readiness import wait_for_services
from deploy.services import Service


def launched(fleet, name, **settings):
    env = fleet.env | {"TRIAGE_SMTP_PORT": str(free_port())} | settings
    fleet.services.append(service := Service(fleet.folder / name, name, "store", env))
    service.launch()
    return service


def test_an_unreachable_mailbox_is_named_and_stops_no_service(fleet):
    mailbox = {"HOST": "127.0.0.1", "PORT": str(free_port()), "USERNAME": "a", "PASSWORD": "b"}
    gateway = launched(fleet, "gateway", **{f"TRIAGE_IMAP_{k}": v for k, v in mailbox.items()})
    said = []
    problems = wait_for_services([gateway], said.append, patience=5)
    assert any(problem.startswith("gateway: cannot poll") for problem in problems), problems
    assert any(line.startswith("Waiting for the gateway: cannot poll") for line in said)
    assert gateway.running()


def test_a_ready_service_has_no_problems_and_one_that_exits_shows_its_log(fleet):
    drafter = launched(fleet, "drafter")
    assert wait_for_services([drafter], print) == [] and drafter.ready()
    broken = launched(fleet, "gateway", TRIAGE_HTTP_KEYS="short")
    with pytest.raises(StartError, match=r"(?s)gateway exited.*TRIAGE_HTTP_KEYS"):
        wait_for_services([drafter, broken], print)

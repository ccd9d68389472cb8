"""compose.yaml's commands and settings as local processes, scraped by a real Prometheus."""

import json
import os
import re
import smtplib
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from aiosmtpd.controller import Controller
from dotenv import dotenv_values

from deploy.processes import Process, free_port
from deploy.services import SERVICES, TRIAGE, Service
from tests.deploy.support import ROOT, SAMPLES, alerts, compose_services, panel_queries

SUPPORT = "support@lindenfern.example.test"


class Catcher(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(envelope)
        return "250 OK"


def eventually(look):
    """What `look` returns once that is true, or at the deadline."""
    deadline = time.monotonic() + 60
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return found


def as_processes(folder, env, mcp_port):
    """Only addresses and paths differ from the containers'."""
    for name, service in compose_services().items():
        if "build" not in service:
            continue
        files = [ROOT / file["path"] for file in service["env_file"] if file["path"] != ".env"]
        settings = {key: value for file in files for key, value in dotenv_values(file).items()}
        settings |= service["environment"] | env
        if name == "mcp":
            process = Process(folder / name, env=settings, ports=[mcp_port])
        else:
            process = Service(folder / name, name, "", settings)
        local = {"0.0.0.0": "127.0.0.1", "8765": str(mcp_port)}
        script, program = service["entrypoint"]
        words = [local.get(word, word) for word in service["command"]]
        process.command = [
            ROOT / "deploy" / script,
            Path(sys.executable).with_name(program),
            *words,
        ]
        yield process


def prometheus(folder, port):
    targets = {"files": [f"{folder}/targets/*.json"]}
    config = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [{"job_name": "triage", "file_sd_configs": [targets]}],
    }
    (folder / "prometheus.yaml").write_text(json.dumps(config))
    flags = [f"--config.file={folder}/prometheus.yaml", f"--storage.tsdb.path={folder}/tsdb"]
    command = ["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"]
    return Process(folder / "prometheus", command, ports=[port])


@pytest.fixture(scope="module")
def stack(servers, tmp_path_factory):
    folder, caught = tmp_path_factory.mktemp("compose"), Catcher()
    smtp, relay, desk, mcp, metrics = (free_port() for _ in range(5))
    hosts = {f"TRIAGE_{name}_HOST": "127.0.0.1" for name in ("SMTP", "HTTP", "RELAY", "DESK")}
    env = servers.environment(folder) | hosts
    env |= {
        "TRIAGE_PROFILE": str(ROOT / compose_services()["gate"]["volumes"][1].partition(":")[0]),
        "TRIAGE_SMTP_PORT": str(smtp),
        "TRIAGE_RELAY_PORT": str(relay),
        "TRIAGE_DESK_PORT": str(desk),
        "TRIAGE_DESK_URL": f"http://127.0.0.1:{desk}",
        "TRIAGE_DESK_HOLD_SECONDS": "0",
        "TRIAGE_MCP_URL": f"http://127.0.0.1:{mcp}/mcp",
        "OTEL_EXPORTER_OTLP_ENDPOINT": "",
        # A model with no calls left for today, which is enough to fill its panels.
        "TRIAGE_LLM_URL": f"http://127.0.0.1:{free_port()}/v1",
        "TRIAGE_LLM_MODEL": "none",
        "TRIAGE_LLM_ONLY": "draft",
        "TRIAGE_LLM_DAILY_LIMIT": "0",
    }
    with ExitStack() as running:
        catcher = Controller(caught, "127.0.0.1", relay, server_hostname="catcher.test")
        catcher.start()
        running.callback(catcher.stop)
        processes = list(as_processes(folder, env, mcp))
        for process in processes:
            running.callback(process.kill)
            process.launch()
        add_key = [*TRIAGE, "key", "add", "test", "--kind", "admin"]
        key = subprocess.check_output(add_key, env=os.environ | env, text=True).strip()
        for process in processes:
            process.wait_ready()
        running.enter_context(prometheus(folder, metrics))
        http = running.enter_context(httpx2.Client(trust_env=False, timeout=30))

        def query(expression):
            url = f"http://127.0.0.1:{metrics}/api/v1/query"
            answer = http.get(url, params={"query": expression})
            found = [] if answer.status_code == 503 else answer.json()["data"]["result"]
            return [each for each in found if each["value"][1] != "NaN"]

        def api(method, path, **options):
            url, login = f"{env['TRIAGE_DESK_URL']}/api{path}", {"authorization": f"Bearer {key}"}
            return http.request(method, url, headers=login, **options).raise_for_status().json()

        # A rate needs its series to rise after the first scrape, hence two rounds.
        count = len(list(SAMPLES.iterdir()))
        for number in (1, 2):
            with smtplib.SMTP("127.0.0.1", smtp, "client.test") as client:
                for path in sorted(SAMPLES.iterdir()):
                    client.sendmail(
                        "ana@example.test",
                        SUPPORT,
                        f"X-Round: {number}\n{path.read_text()}".encode(),
                    )
            decided = f"sum(triage_decisions_total) >= {number * count}"
            assert eventually(lambda: query(f"{decided} and count(up == 1) == {len(SERVICES)}"))  # noqa: B023
        ticket, *_ = eventually(lambda: api("GET", "/tickets?view=review&q=plates")["tickets"])
        api("POST", f"/tickets/{ticket['ref']}/approve", json={"version": ticket["version"]})
        yield SimpleNamespace(query=query, caught=caught)


def test_mail_goes_in_through_the_token_guarded_tools_and_out_to_the_catcher(stack):
    assert [envelope.mail_from for envelope in eventually(lambda: stack.caught)] == [SUPPORT]
    assert stack.query('triage_tool_calls_total{status="ok"} > 0')
    assert not stack.query('triage_tool_calls_total{status="failed"} > 0')


def test_every_panel_s_query_returns_data(stack):
    def empty():
        return [title for title, expression in panel_queries() if not stack.query(expression)]

    assert eventually(lambda: not empty()), empty()


def test_every_alert_watches_metrics_that_exist(stack):
    names = {name for rule in alerts() for name in re.findall(r"triage_\w+", rule["expr"])}
    assert [name for name in names if not stack.query(name)] == []
    (down,) = (rule["expr"] for rule in alerts() if rule["alert"] == "TriageServiceDown")
    assert stack.query(down) == []

"""`make servers`, `make up` and `make down`. What they start is noted under `.local/`."""

import argparse
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

from deploy.local_kafka import LocalKafka
from deploy.local_redis import LocalRedis
from deploy.processes import Process, StartError, listening
from deploy.readiness import wait_for_services
from deploy.servers import docker_answers
from deploy.services import SERVICES, TRIAGE
from deploy.supervisor import local_services
from triage_cli import bootstrap

STATE = Path(".local").absolute()
_IN_DOCKER = STATE / "servers-in-docker"
_COMPOSE = ("docker", "compose", "--project-name", "triage-make")


def uses_docker() -> bool:
    """Returns whether the servers run in Docker. The first start decides, as the data stays put."""
    return _IN_DOCKER.exists() or (not (STATE / "kafka").exists() and docker_answers())


def start_servers() -> dict[str, str]:
    """Starts Kafka and Redis, and returns the settings that point to them."""
    kafka = LocalKafka(STATE / "kafka", int(os.getenv("KAFKA_PORT") or 9092))
    redis = LocalRedis(STATE / "redis", int(os.getenv("REDIS_PORT") or 6379))
    if uses_docker():
        STATE.mkdir(exist_ok=True)
        _IN_DOCKER.touch()
        subprocess.run([*_COMPOSE, "up", "--detach", "--wait", "kafka", "redis"], check=True)
    else:
        subprocess.run(["deploy/install.sh", "servers"], check=True)
        for server, variable in (redis, "REDIS_PORT"), (kafka, "KAFKA_PORT"):
            if not server.running() and listening(server.ports[0]):
                raise StartError(f"Port {server.ports[0]} is in use: free it, or set {variable}=")
            server.start()
    print(f"Kafka is at {kafka.bootstrap}, Redis at {redis.url}.", flush=True)
    return {"TRIAGE_KAFKA_BOOTSTRAP": kafka.bootstrap, "TRIAGE_REDIS_URL": redis.url}


def stop_services() -> None:
    Process(STATE / "supervisor").stop()
    services = [Process(STATE / name) for name in SERVICES]
    for service in services:
        service.send_signal(signal.SIGTERM)
    for service in services:
        service.wait_or_kill()


def up(profile: str) -> None:
    """Starts everything. Running services restart, so that a changed profile or setting applies."""
    subprocess.run([*TRIAGE, "profile", "check", profile], check=True)
    env = start_servers()
    subprocess.run([*TRIAGE, "rebuild", "--check"], env=os.environ | env, check=True)
    stop_services()
    print("Starting the services. A profile's first start trains its classifier.", flush=True)
    services = local_services(STATE, profile, env)
    try:
        for service in services:
            service.launch()
        problems = wait_for_services(services, partial(print, flush=True))
    except BaseException:
        stop_services()
        raise
    supervisor = [sys.executable, "-m", "deploy.supervisor", str(STATE), profile]
    Process(STATE / "supervisor", supervisor, env).launch()
    state = "running" if problems else "ready"
    print(f"Every service is {state}. Logs are in .local/SERVICE/log; `make down` stops it all.")
    if not os.getenv("TRIAGE_RELAY_HOST"):
        folder = bootstrap.gateway_settings().maildir_folder(bootstrap.settings())
        print(f"TRIAGE_RELAY_HOST is unset, so approved replies go to {folder}, and are not sent.")
    if not (desk := bootstrap.desk_settings()).notify_url:
        who = "only teams with a URL of their own are" if desk.notify_team_urls else "nobody is"
        print(f"TRIAGE_NOTIFY_URL is unset, so {who} paged about an urgent ticket.")
    sys.stdout.flush()
    subprocess.run([*TRIAGE, "user", "first-login"], env=os.environ | env, check=True)
    if problems:
        advice = "Not all are ready. If a setting is wrong, correct it and run `make up` again."
        raise StartError("\n  ".join([advice, *problems]))


def down() -> None:
    stop_services()
    for name in ("kafka", "redis"):
        Process(STATE / name).stop()
    if _IN_DOCKER.exists():
        subprocess.run([*_COMPOSE, "down"], check=True)
    print("Stopped. The data is kept.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy", description=__doc__)
    parser.add_argument("action", choices=["servers", "up", "down"])
    parser.add_argument("--profile", default="store")
    arguments = parser.parse_args()
    try:
        if arguments.action == "servers":
            start_servers()
        elif arguments.action == "up":
            up(arguments.profile)
        else:
            down()
    except StartError as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError as error:  # The command has already printed its error.
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)


main()

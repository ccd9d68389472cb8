"""How fast the gateway acknowledges mail by SMTP and HTTP, and what one large mail costs it."""

import argparse
import http.client
import secrets
import smtplib
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from deploy.processes import free_port
from deploy.servers import open_servers
from deploy.services import Fleet

SUPPORT = "support@lindenfern.example.test"
KEY = secrets.token_hex(16)

Door = Callable[[list[bytes]], list[float]]


def mail(size: int) -> bytes:
    head = f"From: ana@example.test\r\nTo: {SUPPORT}\r\nSubject: Order\r\n\r\n"
    return (head + "".join(f"{secrets.token_urlsafe(57)}\r\n" for _ in range(size // 78))).encode()


def timed(send: Callable[[bytes], object], messages: list[bytes]) -> list[float]:
    seconds = []
    for message in messages:
        started = time.perf_counter()
        send(message)
        seconds.append(time.perf_counter() - started)
    return seconds


def by_smtp(port: int, messages: list[bytes]) -> list[float]:
    with smtplib.SMTP("127.0.0.1", port, "client.test", timeout=60) as client:
        return timed(partial(client.sendmail, "ana@example.test", SUPPORT), messages)


def by_http(port: int, messages: list[bytes]) -> list[float]:
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "message/rfc822"}

    def post(message: bytes) -> None:
        connection.request("POST", "/v1/tickets", message, headers)
        answer = connection.getresponse()
        if answer.read() and answer.status != 202:
            raise SystemExit(f"the gateway answered {answer.status}")

    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        return timed(post, messages)


def small_mail(door: Door, count: int, senders: int) -> str:
    shares = [[mail(3000) for _ in range(max(2, count // senders))] for _ in range(senders)]
    started = time.perf_counter()
    with ThreadPoolExecutor(senders) as pool:
        seconds = [each for share in pool.map(door, shares) for each in share]
    rate = len(seconds) / (time.perf_counter() - started)
    cuts = statistics.quantiles(seconds, n=100)
    return f"{rate:.0f} a second; p50 {cuts[49] * 1000:.1f} ms, p95 {cuts[94] * 1000:.1f} ms"


def large_mail(door: Door, size: int, gateway: psutil.Process) -> str:
    before = peak = gateway.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(door, [mail(size)])
        while not sending.done():
            peak = max(peak, gateway.memory_info().rss)
            time.sleep(0.002)
    return f"{sending.result()[0]:.2f} s, {(peak - before) / 1e6:.0f} MB more memory"


def main(folder: Path, count: int, megabytes: float) -> None:
    smtp_port, http_port = free_port(), free_port()
    doors = {"SMTP": partial(by_smtp, smtp_port), "HTTP": partial(by_http, http_port)}
    env = {
        "TRIAGE_SMTP_PORT": str(smtp_port),
        "TRIAGE_HTTP_PORT": str(http_port),
        "TRIAGE_HTTP_KEYS": KEY,
        "TRIAGE_HTTP_PER_MINUTE": str(100 * count),
    }
    print("| Door | Load | Until acknowledged |\n|---|---|---|")
    with open_servers(folder) as servers, Fleet(folder, servers.environment(folder) | env) as fleet:
        for name, door in doors.items():
            (gateway,) = fleet.start("gateway")
            door([mail(3000) for _ in range(20)])
            for senders in (1, 16):
                print(f"| {name} | 3 KB, {senders} at once | {small_mail(door, count, senders)} |")
            for size in (megabytes / 10, megabytes):
                cost = large_mail(door, int(size * 1e6), psutil.Process(gateway.pid))
                print(f"| {name} | {size:g} MB | {cost} |", flush=True)
            gateway.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=2000, help="small ones, in each row")
    parser.add_argument("--megabytes", type=float, default=25, help="of the largest mail")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), given.messages, given.megabytes)

"""Measures the extractor's CPU cost, its memory on large mail, and the delay behind scans."""

import argparse
import asyncio
import io
import json
import random
import statistics
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from email.message import EmailMessage
from pathlib import Path
from typing import Any

import psutil
import pypdf
from PIL import Image, ImageDraw, ImageFont

from benchmarks._pipeline import decided, installation, publish_at, records
from benchmarks.kafka import RATE, row
from benchmarks.tickets import tickets
from deploy.servers import open_servers
from deploy.services import STAGE_SERVICES, TRIAGE
from triage_cli.inputs.items import to_record
from triage_cli.profiles import open_profile
from triage_extractor.parsers.pdf import read_pdf
from triage_extractor.quota import Lane
from triage_extractor.settings import ExtractorSettings
from triage_extractor.stage import Extractor
from triage_schemas import topics
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.reading import scan
from triage_shared.mail.headers import from_base64
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.limits import Limits
from triage_shared.runtime.records import Record

LINE = "The parcel for order LF-100234 came on Friday, and one of the cups was chipped.\n"
SCANS, TURNS = 20, 3
LARGE, LARGE_FILE = 25_000_000, 18_500_000  # Base64 makes the file a third larger.


def mail(
    text: str = LINE, subtype: str = "plain", files: Sequence[bytes] = (), **options: Any
) -> Record:
    message = EmailMessage()
    message["From"], message["Subject"] = "ana@example.test", "Cups"
    message.set_content(text, subtype, **options)
    for number, content in enumerate(files):
        message.add_attachment(content, "application", "octet-stream", filename=f"file-{number}")
    return to_record(message.as_bytes(), {topics.CONTENT_TYPE_HEADER: topics.RAW_MAIL})


def receipt(pages: int = 1) -> bytes:
    files = (file for ticket in tickets(200) for file in ticket["attachments"])
    whole = max((from_base64(file["content_base64"].encode()) for file in files), key=len)
    writer, saved = pypdf.PdfWriter(), io.BytesIO()
    for _ in range(pages):
        writer.append(io.BytesIO(whole))
    writer.write(saved)
    return saved.getvalue()


def letter_page(seed: int) -> Image.Image:
    """Draws thirty lines of customers' words on an A4 page at 200 dpi."""
    words = " ".join(ticket["body"] for ticket in tickets(30, seed))
    text = "\n".join(textwrap.wrap(words, 80, max_lines=30))
    page = Image.new("L", (1654, 2339), "white")
    ImageDraw.Draw(page).multiline_text((120, 150), text, "black", ImageFont.load_default(34))
    return page


def saved_as(kind: str, image: Image.Image, **options: Any) -> bytes:
    saved = io.BytesIO()
    image.save(saved, kind, **options)
    return saved.getvalue()


def fastest(work: Callable[[], object], runs: int = 5) -> float:
    """Returns the shortest of the runs, in milliseconds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return min(times)


def cost_and_growth(count: int) -> None:
    def cpu() -> float:
        workers = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
        return time.process_time() + workers

    def read(record: Record) -> float:
        return fastest(lambda: extractor.extract(accept(record)), runs=3)

    config, one_page = open_profile("store").config, receipt()
    with closing(
        Extractor(config, None, Limits(), ExtractorSettings(), Lane(fast=False))
    ) as extractor:
        read(mail(files=[one_page]))
        inbound = list(records(tickets(count)))
        before = cpu()
        for record in inbound:
            extractor.extract(accept(record))
        each = (cpu() - before) / count * 1000
        row("CPU to accept and extract a ticket, a tenth with a PDF", f"{each:.3f} ms")
        sizes: dict[str, Callable[[int], Record]] = {
            "0.4 and 4 MB of body": lambda n: mail(LINE * 5000 * n),
            "0.4 and 4 MB of HTML": lambda n: mail(f"<div><a href=x>{LINE}</a>" * 4000 * n, "html"),
            "30 and 300 attachments": lambda n: mail(files=[one_page] * 30 * n),
            "50 and 500 pages": lambda n: mail(files=[receipt(50 * n)]),
        }
        for name, make in sizes.items():
            small, large = read(make(1)), read(make(10))
            result = f"{small:.0f} and {large:.0f} ms, {large / small:.1f}×"
            row(name, result, "about 10×", large < 13 * small)
    ours = fastest(lambda: read_pdf(one_page, 1), runs=50)
    other = fastest(lambda: pypdf.PdfReader(io.BytesIO(one_page)).pages[0].extract_text(), runs=50)
    row("Text of a one-page PDF", f"PDFium {ours:.2f} ms, pypdf {other:.2f} ms")


def peak_megabytes(folder: Path, record: Record) -> float:
    """Returns the peak memory of `triage run` and its workers together."""
    path = folder / ("mail.eml" if record.headers else "ticket.json")
    path.write_bytes(record.value)
    run = psutil.Popen([*TRIAGE, "run", path, "-p", "store", "--json"], stdout=subprocess.DEVNULL)
    peak = 0
    while run.poll() is None:
        with suppress(psutil.Error):
            # A set drops duplicates, since a child reports its parent's memory until it calls exec.
            sizes = {process.memory_info() for process in [run, *run.children(recursive=True)]}
            peak = max(peak, sum(size.rss for size in sizes))
        time.sleep(0.005)
    if run.returncode:
        raise SystemExit("triage run failed")
    return peak / 1e6


def _filled(text: str, size: int = LARGE) -> str:
    """Repeats the text up to the size. The emoji makes Python store four bytes per character."""
    return "😀\n" + text * (size // len(text.encode()))


def _pdf_with_film() -> bytes:
    writer, saved = pypdf.PdfWriter(clone_from=io.BytesIO(receipt())), io.BytesIO()
    writer.add_attachment("film", random.randbytes(LARGE_FILE))
    writer.write(saved)
    return saved.getvalue()


def _photo() -> bytes:
    size = (8000, 6000)
    grainy = Image.blend(letter_page(0).resize(size), Image.effect_noise(size, 40), 0.25)
    return saved_as("JPEG", grainy.convert("RGB"), quality=86)


LARGE_MAILS: dict[str, Callable[[], Record]] = {
    "short lines": lambda: mail(_filled("a b\n")),
    "short quoted lines": lambda: mail("Hello\n" + _filled("> ab\n")),
    "flowed lines": lambda: mail(_filled("ab\n"), params={"format": "flowed"}),
    "one line": lambda: mail(_filled("ab "), cte="8bit"),
    "Cyrillic": lambda: mail(_filled("Посылка пришла в пятницу.\n")),
    "base64": lambda: mail(_filled(LINE, LARGE_FILE), cte="base64"),
    "quoted-printable": lambda: mail(_filled(LINE), cte="quoted-printable"),
    "HTML": lambda: mail(_filled("<div><b>ab\n"), "html"),
    "JSON": lambda: next(records([{"id": "J", "from": "ana@example.test", "body": _filled(LINE)}])),
    "a body and a text file": lambda: mail(
        _filled("ab.\n", LARGE // 2), files=[_filled("ab.\n", LARGE_FILE // 2).encode()]
    ),
    "300 files": lambda: mail(files=[random.randbytes(LARGE_FILE // 300) for _ in range(300)]),
    "a PDF": lambda: mail(files=[_pdf_with_film()]),
    "a photo of 48 megapixels": lambda: mail(files=[_photo()]),
}


def memory(folder: Path) -> None:
    # The first run may fit the classifier.
    plain = min(peak_megabytes(folder, mail()) for _ in range(2))
    for name, make in LARGE_MAILS.items():
        more = peak_megabytes(folder, make()) - plain
        row(f"More memory for a 25 MB mail: {name}", f"{more:.0f} MB", "300 MB", more < 300)


async def waits(bus: Bus, seed: int, count: int, scans: Sequence[Record] = ()) -> list[float]:
    """Returns the latency in milliseconds of each plain ticket that was sent while scans waited."""
    before = len([record async for record in scan(bus, topics.DECISIONS)])
    await bus.publish(scans)
    due = await publish_at(bus, records(tickets(count, seed)), RATE)
    await decided(bus, before + len(scans) + count)
    done = {record.key: record async for record in scan(bus, topics.DECISIONS)}
    end = max((done[one.key].timestamp.timestamp() for one in scans), default=time.time())
    return [
        (done[key].timestamp.timestamp() - sent) * 1000
        for key, sent in due.items()
        if sent < end and not json.loads(done[key].value)["attachments"]
    ]


async def scans_in_the_queue(folder: Path, count: int) -> None:
    """Alternates runs with and without scans, so that changes in machine load affect both."""
    alone: list[float] = []
    behind: list[float] = []
    with open_servers(folder) as servers:
        async with installation(servers, folder / "services") as (bus, fleet):
            fleet.start(*STAGE_SERVICES)
            await waits(bus, 0, count)  # This run only warms up.
            for turn in range(1, TURNS + 1):
                pages = (letter_page(turn * SCANS + number) for number in range(SCANS))
                scans = [mail(files=[saved_as("PDF", page, resolution=200)]) for page in pages]
                alone += await waits(bus, 2 * turn, count)
                behind += await waits(bus, 2 * turn + 1, count, scans)
    first, second = (statistics.quantiles(taken, n=20)[-1] for taken in (alone, behind))
    result = f"{first:.0f} ms alone, {second:.0f} ms behind {SCANS} scans"
    measure = f"p95 of {len(alone):,} and {len(behind):,} plain tickets at {RATE}/s"
    row(measure, result, "under 2×", second < 2 * first)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=750, help="in each paced run")
    parser.add_argument("--only", choices=["growth", "memory", "scans"])
    given = parser.parse_args()
    print("| Measure | Result | Bar | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        if given.only in (None, "growth"):
            cost_and_growth(4 * given.tickets)
        if given.only in (None, "memory"):
            memory(Path(scratch))
        if given.only in (None, "scans"):
            asyncio.run(scans_in_the_queue(Path(scratch), given.tickets))

"""Runs the faults against private servers, and prints the checker's table."""

import argparse
import asyncio
import logging
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.chaos.run import FAULTS, failures, run_faults, table
from tests.chaos.stack import SHORT_TIMEOUTS

parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
parser.add_argument("--tickets", type=int, default=100_000)
parser.add_argument("--only", nargs="+", choices=[fault.__name__ for fault in FAULTS])
parser.add_argument("--hurried", action="store_true", help="shorten the services' timeouts")
given = parser.parse_args()
faults = {f: share for f, share in FAULTS.items() if not given.only or f.__name__ in given.only}

logging.disable(logging.CRITICAL)  # The run's own clients would log every fault.
folder = Path(tempfile.mkdtemp(prefix="triage-chaos-"))
print(f"Logs are in {folder}, which is removed if all goes well.", file=sys.stderr)
overrides = SHORT_TIMEOUTS if given.hurried else {}
tally, remarks = asyncio.run(run_faults(folder, given.tickets, overrides, faults))
print(table(tally, remarks, faults))
for cause, count in Counter(tally.doubts).items():
    print(f"{count} in doubt in {cause}", file=sys.stderr)
if found := failures(tally):
    sys.exit("\n".join(found[:50]))
shutil.rmtree(folder)
if not given.only:
    per_help_desk = str(max(given.tickets // 100, 20))
    sys.exit(subprocess.call([sys.executable, "-m", "tests.chaos.help_desks", per_help_desk]))

"""Runs the named benchmarks, or all but the soak, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

_PROGRAMS = [
    path.stem
    for path in sorted(Path(__file__).parent.glob("[!_]*.py"))
    if '__name__ == "__main__"' in path.read_text()
]

names = sys.argv[1:] or [name for name in _PROGRAMS if name != "soak"]
if unknown := set(names) - set(_PROGRAMS):
    sys.exit(f"no benchmark is called {unknown.pop()}; there are {', '.join(_PROGRAMS)}")
failed = []
for name in names:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)

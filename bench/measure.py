"""What the benchmarks share: running a program under the clock, and printing a table."""
import dataclasses
import os
import pathlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence

ROOT = pathlib.Path(__file__).resolve().parents[1]
SPANDIFF = str(pathlib.Path(os.environ.get("SPANDIFF", ROOT / "build" / "spandiff")).resolve())
SHARED = pathlib.Path(os.environ.get("SPANDIFF_SHARED", ROOT.parent / "shared"))
Word = str | int | pathlib.Path


@dataclasses.dataclass(frozen=True)
class Cost:
    cpu: float  # user and system seconds
    wall: float
    peak_mib: float  # resident, mapped files included; never less than this script takes


def work_folder() -> pathlib.Path:
    """Where generated inputs are kept between runs."""
    default = pathlib.Path(tempfile.gettempdir()) / f"spandiff-bench-{os.getuid()}"
    folder = pathlib.Path(os.environ.get("SPANDIFF_BENCH", default))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def run_once(command: Sequence[Word], env: Mapping[str, str] | None = None) -> Cost:
    # A child starts with its parent's peak of memory, so that is forgotten first.
    pathlib.Path("/proc/self/clear_refs").write_text("5")
    with tempfile.TemporaryFile() as errors:
        began = time.monotonic()
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=errors,
                                   env={**os.environ, **(env or {})})
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command[0]} failed: {errors.read().decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def measure(command: Sequence[Word], runs: int = 3, env: Mapping[str, str] | None = None) -> Cost:
    """The least times and the greatest memory of several runs."""
    costs = [run_once(command, env) for _ in range(runs)]
    return Cost(min(c.cpu for c in costs), min(c.wall for c in costs),
                max(c.peak_mib for c in costs))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [headings, ["---"] * len(headings), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)

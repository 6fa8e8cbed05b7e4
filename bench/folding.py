"""Folds a large `perf script` file, beside FlameGraph's stackcollapse-perf.pl.

Set STACKCOLLAPSE_PERF to that script's path, as in `make bench STACKCOLLAPSE_PERF=...`.
"""
import os
import pathlib
import random
import subprocess
from collections.abc import Sequence

from measure import SPANDIFF, Word, measure, print_table, work_folder

SAMPLES = 100_000
FUNCTIONS = 3_000
DEEPEST = 40


def write_script(path: pathlib.Path) -> None:
    """Random walks down one call graph: some calls are far likelier, as in a real program."""
    rng = random.Random(1)
    callees = [rng.choices(range(FUNCTIONS), k=3) for _ in range(FUNCTIONS)]

    def frame(function: int, offset: int) -> str:
        return (f"\t{0x55d000000000 + function * 256 + offset:16x} "
                f"part{function % 40}_function_{function}+{offset:#x} "
                f"(/usr/lib/x86_64-linux-gnu/libpart{function % 40}.so.1)\n")

    with path.open("w") as out:
        for sample in range(SAMPLES):
            function = 0
            frames: list[str] = []
            while len(frames) < DEEPEST and rng.random() > 0.04:
                call = rng.choices(range(3), (90, 8, 2))[0]
                frames.append(frame(function, 16 + 32 * call))
                function = callees[function][call]
            frames.append(frame(function, rng.randrange(256)))
            out.write(f"server {4000 + sample % 8} [{sample % 4:03}] {100 + sample / 999:.6f}: "
                      f"1001001 cpu-clock: \n{''.join(reversed(frames))}\n")


def folded_by(command: Sequence[Word]) -> list[bytes]:
    done = subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return sorted(done.stdout.splitlines())


def main() -> None:
    path = work_folder() / f"perf-script-{SAMPLES}.txt"
    if not path.exists():
        write_script(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    megabytes = path.stat().st_size / 1e6
    commands: dict[str, Sequence[Word]] = {
        "spandiff profile --format folded": [SPANDIFF, "profile", path, "--format", "folded"]}
    if peer := os.environ.get("STACKCOLLAPSE_PERF"):
        commands["stackcollapse-perf.pl"] = ["perl", peer, path]
        ours, theirs = map(folded_by, commands.values())
        if ours != theirs:
            raise SystemExit("the two tools fold the file differently")
    else:
        print("stackcollapse-perf.pl is skipped: set STACKCOLLAPSE_PERF to its path.\n")
    costs = {name: measure(command, runs=2) for name, command in commands.items()}
    own = next(iter(costs.values()))
    print_table([f"folding {megabytes:.0f} MB of perf script", "CPU s", "MB/s", "peak MiB",
                 "times spandiff's"],
                [[name, f"{cost.cpu:.2f}", f"{megabytes / cost.cpu:.0f}", f"{cost.peak_mib:.0f}",
                  f"{cost.cpu / own.cpu:.1f}"] for name, cost in costs.items()])


if __name__ == "__main__":
    main()

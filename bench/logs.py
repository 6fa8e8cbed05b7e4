"""Template mining on large logs, beside grep -c and lnav; and what a question sends to a model."""
import json
import pathlib
import random
import shutil
import subprocess
import time
from collections.abc import Callable

from measure import SHARED, SPANDIFF, Word, measure, print_table, work_folder

MEGABYTE = 1_000_000
MESSAGES = [
    ("INFO", "accepted connection from 10.{a}.{b}.{c}:{n} on worker {a}"),
    ("INFO", "GET /api/v1/orders/{n}/items returned 200 in {b}.{a} ms, {n} bytes"),
    ("DEBUG", "cache lookup for key session:{h} missed, falling back to the database"),
    ("INFO", "committed transaction {h} with {a} rows in table orders"),
    ("WARN", "slow query took {n} ms: SELECT * FROM items WHERE shop_id = {b}"),
    ("INFO", "wrote segment /var/lib/shop/data/{h}.log of {n} bytes and rolled over"),
    ("ERROR", "could not reach replica db-{a}.shop.internal after {c} tries: connection refused"),
    ("INFO", "user u{n} signed in from device {h} with two factors"),
]
Layout = Callable[[str, str, str], str]
LAYOUTS: dict[str, Layout] = {
    "java": lambda stamp, level, text: f"{stamp} {level:5} [pool-1-thread-3] shop.Orders - {text}",
    "syslog": lambda stamp, level, text: f"Mar  1 {stamp[11:19]} web1 orders[4242]: {text}",
    "json": lambda stamp, level, text: json.dumps({"time": stamp, "level": level, "msg": text}),
}


def make_log(layout: str, megabytes: int) -> pathlib.Path:
    path = work_folder() / f"{layout}-{megabytes}.log"
    if path.exists():
        return path
    rng, written, millisecond = random.Random(1), 0, 1_740_787_200_000
    texts = [(level, form.format(a=rng.randrange(30), b=rng.randrange(256), c=rng.randrange(256),
                                 n=rng.randrange(65536), h=f"{rng.getrandbits(64):016x}"))
             for level, form in rng.choices(MESSAGES, k=50_000)]
    with path.with_suffix(".part").open("w") as out:
        while written < megabytes * MEGABYTE:
            second = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(millisecond // 1000))
            written += out.write("".join(LAYOUTS[layout](f"{second}.{ms:03}", *text) + "\n"
                                         for ms, text in enumerate(rng.choices(texts, k=1000))))
            millisecond += 1000
    path.with_suffix(".part").rename(path)
    return path


def speed_row(layout: str, megabytes: int) -> list[str]:
    path = make_log(layout, megabytes)
    size = path.stat().st_size / MEGABYTE
    ours = measure([SPANDIFF, "logs", path])
    # With its output on /dev/null, grep would stop at the first match.
    grep = measure(["sh", "-c", 'grep -c refused "$0" | cat', path])
    row = [f"{layout}, {size:.0f} MB", f"{size / ours.cpu:.0f}", f"{ours.peak_mib:.0f}",
           f"{size / grep.cpu:.0f}"]
    if not shutil.which("lnav"):
        return [*row, "not installed", ""]
    command: list[Word] = ["lnav", "-n", "-q", "-c", ":goto 100%", path]
    lnav = measure(command, runs=1, env={"HOME": str(work_folder())})
    return [*row, f"{size / lnav.cpu:.0f}", f"{lnav.peak_mib:.0f}"]


def cut_row(path: pathlib.Path) -> list[str]:
    command = [SPANDIFF, "ask", "Summarise the log.", str(path), "--show-prompt", "--format=json"]
    cost = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return [path.stem, f"{cost['log_tokens']:,}", f"{cost['sent_tokens']:,}",
            f"{1 - cost['sent_tokens'] / cost['log_tokens']:.1%}",
            f"{1 - cost['sent_bytes'] / path.stat().st_size:.1%}"]


def main() -> None:
    sizes = [("java", 100), ("java", 400), ("syslog", 100), ("json", 100)]
    print_table(["log", "spandiff MB/s", "MiB", "grep -c MB/s", "lnav MB/s", "MiB"],
                [speed_row(*size) for size in sizes])
    samples = sorted((SHARED / "corpus" / "logs").glob("*_2k.log"))
    if samples:
        print_table(["sample", "tokens", "sent", "cut in tokens", "cut in bytes"],
                    map(cut_row, samples))
    else:
        print(f"The cut in tokens is skipped: there are no samples in {SHARED}.")


if __name__ == "__main__":
    main()

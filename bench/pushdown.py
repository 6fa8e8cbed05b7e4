"""--pushdown beside the plain fetch, on a real ClickHouse of one shard and of two.

Usage: pushdown.py [MILLIONS OF SPANS]. Each shard runs queries on one thread.
"""
import json
import os
import pathlib
import subprocess
import sys
import tempfile

from measure import ROOT, SPANDIFF, measure, print_table, work_folder

sys.path.append(str(ROOT / "tests" / "command"))
import real_servers  # noqa: E402

SPANS_A_REQUEST = 25
START, HOUR = 1_700_000_000, 3600
SEARCH = ["--service", "service-0", "--split-at", str(START + HOUR // 2), "--window", "30m"]
SLOWED = "call24"


def spans_query(requests: int) -> str:
    """Requests four calls deep, whose last leaf doubles in the second half of the hour."""
    return f"""
        SELECT toInt64({START * 10**9} + request * {HOUR * 10**9 // requests} + span * 100000),
               lower(hex(sipHash128(toString(request)))) AS id, lower(hex(intHash64(number))),
               if(span = 0, '', lower(hex(intHash64(toUInt64(number - span + caller))))),
               concat('call', toString(span)), 'Server', concat('service-', toString(span % 5)),
               toUInt64(intDiv(20000000, span + 1) * (1 + intHash32(number) % 1000 / 5000) *
                        if(span = 24 AND request >= {requests // 2}, 2, 1)), 'Unset'
        FROM (SELECT number, intDiv(number, {SPANS_A_REQUEST}) AS request,
                     number % {SPANS_A_REQUEST} AS span, intDiv(span + 2, 3) - 1 AS caller
              FROM numbers({requests * SPANS_A_REQUEST}))"""


def fill(requests: int) -> None:
    """The table `two` over both shards, and `one_local` with the same spans on the first."""
    for name in ("one", "two"):
        real_servers.create_sharded(name, "cityHash64(TraceId)")
    real_servers.sql(real_servers.SHARDS[0], f"INSERT INTO one_local {spans_query(requests)}")
    for number, url in enumerate(real_servers.SHARDS):
        real_servers.sql(url, f"INSERT INTO two_local {spans_query(requests)} "
                              f"WHERE cityHash64(id) % 2 = {number}")
    for url in real_servers.SHARDS:  # else merges of parts would be measured too
        real_servers.wait_until(
            lambda: not real_servers.sql(url, "SELECT 1 FROM system.merges"), "parts still merge")


def cpu_seconds(pid: int) -> float:
    fields = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run(pids: list[int], table: str, flags: list[str]) -> list[object]:
    with tempfile.NamedTemporaryFile() as out:
        command = [SPANDIFF, "diff", f"clickhouse+{real_servers.SHARDS[0]}/{table}", *SEARCH,
                   *flags, "--format", "json"]
        before = [cpu_seconds(pid) for pid in pids]
        cost = measure(["sh", "-c", 'exec "$@" > "$0"', out.name, *command], runs=1)
        busiest = max(cpu_seconds(pid) - earlier for pid, earlier in zip(pids, before))
        report = json.load(out)
    changed = [node["name"] for node in report["nodes"] if node["status"] != "same"]
    if changed != [SLOWED]:
        sys.exit(f"{subprocess.list2cmdline(command)} found {changed}, not {SLOWED}")
    return [f"{report['a']['requests'] + report['b']['requests']:,}", f"{cost.wall:.1f}",
            f"{busiest:.1f}", f"{cost.cpu:.2f}", f"{cost.peak_mib:.0f}"]


def main() -> None:
    requests = int(float(sys.argv[1] if sys.argv[1:] else 25) * 10**6) // SPANS_A_REQUEST
    try:
        with tempfile.TemporaryDirectory(dir=work_folder()) as folder, \
                real_servers.private_network(), \
                real_servers.clickhouse(pathlib.Path(folder)) as pids:
            fill(requests)
            rows = [[flags, shards, *run(pids, table, flags.split())]
                    for flags in ("--sample 1000", "--sample 10000", "--pushdown")
                    for shards, table in ((1, "one_local"), (2, "two"))]
    except real_servers.Unavailable as reason:
        print(f"Skipped: {reason}\n")
        return
    print(f"{requests * SPANS_A_REQUEST:,} spans\n")
    print_table(["flags", "shards", "requests used", "wall s", "busiest shard CPU s",
                 "spandiff CPU s", "spandiff MiB"], rows)


if __name__ == "__main__":
    main()

"""How many spans a second watch follows, and in how much memory, beside loading the same file."""
import json
import pathlib
import random

from measure import SPANDIFF, measure, print_table, work_folder

BATCH = 512


def write_stream(path: pathlib.Path, spans: int, endless_names: bool) -> None:
    """A healthy service, as the OpenTelemetry Collector's file exporter writes it."""
    noise = random.Random(1)

    def span(number: int) -> dict[str, str]:
        start_ns = 1_700_000_000 * 10**9 + number * 200_000
        name = f"query_x{number}" if endless_names else f"query_x{number % 50}"
        return {"traceId": f"{number // 8 + 1:032x}", "spanId": f"{number + 1:016x}", "name": name,
                "startTimeUnixNano": str(start_ns),
                "endTimeUnixNano": str(start_ns + int(2e6 * noise.lognormvariate(0, 0.3)))}

    with path.open("w") as out:
        for first in range(0, spans, BATCH):
            batch = [span(number) for number in range(first, first + BATCH)]
            print(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": batch}]}]}), file=out)


def main() -> None:
    folder = work_folder()
    path, rows = folder / "stream.jsonl", []
    for spans, endless_names in ((1 << 19, False), (1 << 21, False), (1 << 21, True)):
        write_stream(path, spans, endless_names)
        watch = measure(["sh", "-c", 'exec "$0" watch - --tracer none -o "$1" < "$2"',
                         SPANDIFF, folder / "incidents", path], 3)
        load = measure([SPANDIFF, "info", path], 3)
        rows.append([f"{spans:,}", "all different" if endless_names else "50",
                     f"{spans / watch.cpu:,.0f}", f"{watch.cpu / load.cpu:.1f}",
                     f"{watch.peak_mib:.0f}", f"{load.peak_mib:.0f}"])
    path.unlink()
    print_table(["spans", "names", "spans per CPU second", "CPU time ÷ info's", "watch, MiB",
                 "info, MiB"], rows)


if __name__ == "__main__":
    main()

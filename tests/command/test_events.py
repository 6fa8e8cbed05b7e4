"""spandiff events, and the index behind it."""
import csv
import io
import random

import pytest
from conftest import DATA
from ctf_writer import EPOCH_NS, JAEGER, KERNEL, THREAD, Trace


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """Three CPUs with many ties and several checkpoints each, and every kernel event's row."""
    folder, chance, rows = tmp_path_factory.mktemp("events"), random.Random(1), []
    kernel = Trace(folder / "kernel", KERNEL, domain="kernel")
    for cpu in range(3):
        time, tid, events = 0, 0, []
        for number in range(9000):
            time += chance.choice([0, 10, 10, 200])
            rows.append((time, cpu, tid))
            if number % 700 == 0:
                events.append((time, "sched_switch", f"t{tid}", tid, 20, 0,
                               f"t{10 * number + cpu + 1}", 10 * number + cpu + 1, 20))
                tid = 10 * number + cpu + 1
            else:
                events.append((time, "irq_softirq_raise", number))
        kernel.add(events[:4000], cpu).add(events[4000:], cpu)
    Trace(folder / "ust", JAEGER, THREAD).add([
        (1001, "jaeger_ust:start_span", 2, 2, "t2", 0, 1, 0xab, 0, "get"),
        (3001, "jaeger_ust:end_span", 2, 2, "t2", 0, 1, 0xab)], 1)
    return folder, sorted(rows, key=lambda row: row[:2])


def kernel_rows(spandiff, *args):
    return [(int(e["time"]) - EPOCH_NS, e["cpu"], e["tid"])
            for e in spandiff.json("events", *args)["events"] if e["domain"] == "kernel"]


def test_all_events_come_in_order_with_their_threads(spandiff, trace):
    assert kernel_rows(spandiff, trace[0]) == trace[1]


@pytest.mark.parametrize("seed", range(8))
def test_seeking_gives_what_reading_through_does(spandiff, trace, seed):
    folder, rows = trace
    start = random.Random(seed).choice(rows)[0]
    assert kernel_rows(spandiff, folder, "--after", f"+{start - rows[0][0]}ns", "--before",
                       EPOCH_NS + start + 9000) == [r for r in rows if 0 <= r[0] - start <= 9000]


def test_filters(spandiff, trace):
    folder, rows = trace
    assert kernel_rows(spandiff, folder, "--tid", 7003) == [r for r in rows if r[2] == 7003]
    assert kernel_rows(spandiff, folder, "--cpu", 2, "-n", 9) == [r for r in rows if r[1] == 2][:9]
    assert len(kernel_rows(spandiff, folder, "--grep", "vec=8999$")) == 3
    assert kernel_rows(spandiff, folder, "--span", "ab") == [
        r for r in rows if r[2] == 2 and 1001 <= r[0] <= 3001]


def test_counts(spandiff, trace):
    assert spandiff("events", trace[0], "--count", "--format", "csv").stdout.split() == [
        "count,name", "26961,irq_softirq_raise", "39,sched_switch", "1,jaeger_ust:end_span",
        "1,jaeger_ust:start_span"]


def test_text_from_a_trace_stays_text(spandiff, tmp_path):
    Trace(tmp_path, {"app:say": {"text": "string"}}, THREAD).add(
        [(5, "app:say", 1, 2, "=cmd", 'a,"b"\x1b[2J\udcff')])
    assert spandiff("events", tmp_path).stdout.splitlines()[1].split() == [
        "22:13:20.000000005", "0", "2", "=cmd", "app:say", r'text="a,\"b\"\x1b[2J\xff"']
    row, = csv.DictReader(io.StringIO(spandiff("events", tmp_path, "--format", "csv").stdout))
    assert (row["time"], row["thread"], row["pid"]) == (str(EPOCH_NS + 5), "'=cmd", "1")
    event, = spandiff.json("events", tmp_path)["events"]
    assert event["fields"] == 'text="a,\\"b\\"\x1b[2J\ufffd"'


@pytest.mark.parametrize("flags, message", [
    (["--after", "soon"], "'soon' is no time"), (["--span", "77"], "no span has the id '77'"),
    (["--grep", "("], "bad pattern")])
def test_bad_flags(spandiff, trace, flags, message):
    assert message in spandiff("events", trace[0], *flags, status=2).stderr


def test_spans_alone_have_no_events(spandiff):
    done = spandiff("events", DATA / "cases" / "clock-skew.otlp.json", status=2)
    assert "has no events" in done.stderr

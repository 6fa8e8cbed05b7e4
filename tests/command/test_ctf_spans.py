"""User-space events as spans: rules, function tracing and OpenTelemetry."""
import shutil
import struct
import subprocess

import pytest
from ctf_writer import EPOCH_NS, THREAD, Trace

QUERY = {"db:query_start": {"id": "I", "parent": "I", "sql": "string"},
         "db:query_done": {"id": "I"}, "db:prepare": {"id": "I", "sql": "string"}}


def on(tid):
    return 1, tid, "app"


def outline(spandiff, *args):
    spans = spandiff.json("spans", *args)["spans"]
    names = {span["span_id"]: span["name"] for span in spans}
    return [(s["name"], names.get(s["parent_id"]), s["duration_ns"]) for s in spans]


@pytest.fixture
def queries(tmp_path):
    Trace(tmp_path, QUERY, THREAD).add([
        (5, "db:prepare", *on(1), 1, "first"),
        (10, "db:query_start", *on(1), 1, 0, 'say "hi"'),
        (20, "db:query_start", *on(1), 2, 1, "in"),
        (50, "db:query_done", *on(1), 1), (90, "db:query_done", *on(1), 2),
        (100, "db:query_start", *on(1), 1, 0, "again"), (107, "db:query_done", *on(2), 1),
        (200, "db:prepare", *on(1), 9, "last")])
    return tmp_path


def test_a_rule_nests_on_threads(spandiff, queries):
    rule = ["--span-begin", r'query_start.*sql="(?<name>.*)"', "--span-end", "query_done"]
    assert outline(spandiff, queries, *rule) == [
        ('say "hi"', None, 80), ("in", 'say "hi"', 30), ("again", None, 100)]
    warnings = spandiff("spans", queries, *rule).stderr
    assert "the end of 1 span but not the start" in warnings and "1 unfinished" in warnings


def test_a_rule_pairs_by_id_across_threads(spandiff, queries):
    assert outline(spandiff, queries, "--span-end", r"done id=(?<id>\d+)", "--span-begin",
                   r"start id=(?<id>\d+) parent=(?<parent>\d+)") == [
        ("query", None, 40), ("query", "query", 70), ("query", None, 7)]


def test_a_rule_takes_names_from_earlier_events(spandiff, queries):
    spans = outline(spandiff, queries, "--span-end", "done",
                    "--span-begin", r"start id=(?<key>\d+)",
                    "--span-label", r'prepare id=(?<key>\d+) sql="(?<name>\w+)')
    assert [span[0] for span in spans] == ["first", "query", "first"]


@pytest.mark.parametrize("flags, message", [
    (["--span-begin", "a"], "give a --span-end for each"),
    (["--span-begin", "(", "--span-end", "b"], "bad pattern '('"),
    (["--span-begin", "(?<id>a)", "--span-end", "b"], "in both or in neither"),
    (["--span-label", "a"], "--span-label needs")])
def test_bad_rules_are_refused(spandiff, queries, flags, message):
    assert message in spandiff("spans", queries, *flags, status=2).stderr


def test_a_rule_that_fits_nothing_says_so(spandiff, queries):
    done = spandiff("info", queries, "--span-begin", "typo", "--span-end", "done")
    assert "--span-begin 'typo' fits no user-space event" in done.stderr


def test_jaeger_java_logging(spandiff, tmp_path):
    fields = dict.fromkeys(["msg", "logger_name", "class_name", "method_name"], "string")
    tracer = "io.jaegertracing.internal.JaegerTracer"
    Trace(tmp_path, {"lttng_jul:event": fields}, THREAD).add([
        (time, "lttng_jul:event", *on(3), message, logger, "C", method)
        for time, message, logger, method in [
            (10, "ab:1:0:1 - get", tracer, "start"), (12, "ab:9:0:1 - no", "other", "start"),
            (20, "ab:2:1:1 - query", tracer, "start"), (25, "ab:2:1:1 cache miss", tracer, "log"),
            (30, "ab:2:1:1 - query", tracer, "finishWithDuration"),
            (70, "ab:1", tracer, "finishWithDuration")]])
    assert outline(spandiff, tmp_path) == [("get", None, 60), ("query", "get", 10)]
    query = spandiff.json("spans", tmp_path, "--attributes")["spans"][1]
    assert (query["trace_id"], query["tid"]) == ("00000000000000ab", 3)
    assert query["events"] == [{"time": str(EPOCH_NS + 25), "text": "cache miss"}]


def test_opentelemetry_resource_spans(spandiff, tmp_path):
    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    span = (field(1, b"\1" * 16) + field(2, b"\2" * 8) + field(5, b"get")
            + struct.pack("<BQBQ", 7 << 3 | 1, EPOCH_NS, 8 << 3 | 1, EPOCH_NS + 42))
    service = field(1, field(1, b"service.name") + field(2, field(1, b"shop")))
    event = "opentelemetry:resource_spans"
    Trace(tmp_path, {event: {"resource_spans": "bytes"}}).add(
        [(900, event, field(1, service) + field(2, field(2, span))), (901, event, b"\x12\x7f")])
    report = spandiff.json("spans", tmp_path)
    assert [(s["service"], s["name"], s["duration_ns"]) for s in report["spans"]] == [
        ("shop", "get", 42)]
    assert "1 opentelemetry:resource_spans event cannot be read" in report["warnings"][0]


@pytest.mark.skipif(not (shutil.which("cc") and shutil.which("nm")), reason="needs cc and nm")
@pytest.mark.parametrize("pie, dumped, fast", [(1, 1, 0), (1, 1, 1), (0, 1, 0), (0, 0, 1)])
def test_functions_are_named_from_the_binary(spandiff, tmp_path, pie, dumped, fast):
    subprocess.run(["cc", "-xc", "-", "-o", "app", "-fPIE", "-pie" if pie else "-no-pie"],
                   input=b"void inner(void) {} int main(void) { inner(); }", check=True,
                   cwd=tmp_path)
    table = subprocess.check_output(["nm", "--defined-only", tmp_path / "app"], text=True)
    base = 0x550000000000 if pie else 0
    at = {row.split()[2]: base + int(row.split()[0], 16) for row in table.splitlines()}
    entry, leave = (f"lttng_ust_cyg_profile{'_fast' * fast}:func_{e}" for e in ("entry", "exit"))
    dump = "lttng_ust_statedump:bin_info"
    events = [(10, entry, *on(1), at["main"]), (20, entry, *on(1), at["inner"]),
              (25, leave, *on(1), *[at["inner"]][fast:]), (40, leave, *on(1), *[at["main"]][fast:]),
              (50, dump, *on(1), base or 0x400000, 0x10000, "/elsewhere/app", pie)]
    Trace(tmp_path / "ust", {
        entry: {"addr": "Q"}, leave: {} if fast else {"addr": "Q"},
        dump: {"baddr": "Q", "memsz": "Q", "path": "string", "is_pic": "B"}
    }, THREAD).add(events[:4 + dumped])
    assert outline(spandiff, tmp_path) == [("main", None, 30), ("inner", "main", 5)]

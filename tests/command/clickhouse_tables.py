"""A real ClickHouse of two shards, and the exporter's present table on the present engine."""
import json
import pathlib
import tempfile

import pytest

import real_servers
from real_servers import CHDB, SHARDS, sql
from stand_ins import SECOND, START, flat, moment, save, traffic

TRACES = traffic(600, slow_from=50)
SHOP = ["--service", "shop"]
SPLIT = ["--split-at", moment(START + 50 * SECOND), "--window", "50s"]
OLD, NEW = "clickhouse+" + SHARDS[0], "clickhouse+" + CHDB
TABLES = {"by trace": f"{OLD}/by_trace", "scattered": f"{OLD}/scattered", "present": NEW,
          "present distributed": f"{NEW}/spread"}
every_table = pytest.mark.parametrize("url", TABLES.values(), ids=TABLES)
both_engines = pytest.mark.parametrize("engine", [OLD, NEW], ids=["18", "present"])

TEXT, PAIRS = "LowCardinality(String)", "Map(LowCardinality(String), String)"
EXPORTERS_TABLE = f"""(
    Timestamp DateTime64(9), TraceId String, SpanId String, ParentSpanId String, TraceState String,
    SpanName {TEXT}, SpanKind {TEXT}, ServiceName {TEXT}, ResourceAttributes {PAIRS},
    ScopeName String, ScopeVersion String, SpanAttributes {PAIRS}, Duration UInt64,
    StatusCode {TEXT}, StatusMessage String,
    Events Nested(Timestamp DateTime64(9), Name {TEXT}, Attributes {PAIRS}),
    Links Nested(TraceId String, SpanId String, TraceState String, Attributes {PAIRS}),
    INDEX by_id TraceId TYPE bloom_filter(0.001) GRANULARITY 1
) ENGINE = MergeTree PARTITION BY toDate(Timestamp)
ORDER BY (ServiceName, SpanName, toDateTime(Timestamp))"""


def row(span):
    return {"Timestamp": span.start, "TraceId": f"{span.trace:032x}", "SpanId": f"{span.id:016x}",
            "ParentSpanId": f"{span.parent:016x}" if span.parent else "", "SpanName": span.name,
            "ServiceName": span.service, "Duration": span.duration,
            "StatusCode": "Error" if span.error else "Unset"}


def present_row(span):
    time = f"{span.start // SECOND}.{span.start % SECOND:09}"
    return {**row(span), "Timestamp": time, "SpanAttributes": span.attributes,
            "Events.Timestamp": [time], "Events.Name": ["began"], "Events.Attributes": [{"n": "1"}]}


def fill(engine, name, traces, key="cityHash64(TraceId)"):
    """Returns the URL of a new table with these traces."""
    if engine == OLD:
        real_servers.create_sharded(name, key)
    else:
        sql(CHDB, f"CREATE TABLE {name} {EXPORTERS_TABLE}")
    rows = "\n".join(json.dumps((row if engine == OLD else present_row)(s)) for s in flat(traces))
    sql(SHARDS[0] + "/?insert_distributed_sync=1" if engine == OLD else CHDB,
        f"INSERT INTO {name} FORMAT JSONEachRow\n{rows}")
    return f"{engine}/{name}"


@pytest.fixture(scope="module")
def servers():
    try:
        with real_servers.started(real_servers.clickhouse, real_servers.chdb):
            fill(OLD, "by_trace", TRACES)
            fill(OLD, "scattered", TRACES, key="rand()")
            fill(NEW, "otel_traces", TRACES)
            sql(CHDB, "CREATE TABLE spread AS otel_traces "
                      "ENGINE = Distributed(own, default, otel_traces, cityHash64(TraceId))")
            yield
    except real_servers.Unavailable as reason:
        pytest.skip(str(reason))


def from_file(spandiff, *flags, traces=TRACES):
    with tempfile.TemporaryDirectory() as folder:
        return spandiff.json("diff", save(traces, pathlib.Path(folder) / "all.json"), *flags)


def by_path(report):
    paths, nodes = {None: ()}, {}
    for node in report["nodes"]:
        paths[node["id"]] = (*paths[node["parent"]], node["service"], node["name"])
        nodes[paths[node["id"]]] = (node["status"], *(
            node[side] and [node[side][key] for key in ("calls", "mean_ns", "present_mean_ns",
                                                        "self_ns")] for side in "ab"))
    return nodes


def assert_same_tree(found, expected):
    assert by_path(found) == by_path(expected) != {}
    for side in "ab":
        for key in ("requests", "mean_ns"):
            assert found[side][key] == pytest.approx(expected[side][key], abs=1)

"""A real ClickHouse of two shards, and the exporter's present table on the present engine."""
import dataclasses
import functools
import json
import random
import uuid

import pytest

import real_servers
from real_servers import CHDB, SHARDS, sql
from stand_ins import MS, SECOND, START, US, Span, between, essence, flat, moment, save, traffic

TRACES = traffic(600, slow_from=50)
SHOP = ["--service", "shop"]
SPLIT = ["--split-at", moment(START + 50 * SECOND), "--window", "50s"]
OLD, NEW = "clickhouse+" + SHARDS[0], "clickhouse+" + CHDB
TABLES = {"by trace": f"{OLD}/by_trace", "scattered": f"{OLD}/scattered", "present": NEW}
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


@pytest.fixture(scope="module", autouse=True)
def servers():
    try:
        with real_servers.started(real_servers.clickhouse, real_servers.chdb):
            fill(OLD, "by_trace", TRACES)
            fill(OLD, "scattered", TRACES, key="rand()")
            fill(NEW, "otel_traces", TRACES)
            yield
    except real_servers.Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="module")
def from_file(spandiff, tmp_path_factory):
    path = save(TRACES, tmp_path_factory.mktemp("clickhouse") / "all.json")
    return functools.partial(spandiff.json, "diff", path)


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


@every_table
def test_same_diff_as_from_a_file(spandiff, from_file, url):
    assert essence(spandiff.json("diff", url, *SHOP, *SPLIT)) == essence(from_file(*SPLIT))


@every_table
def test_pushdown_gives_the_same_tree_from_a_few_examples(spandiff, from_file, url):
    found = spandiff.json("diff", url, *SHOP, *SPLIT, "--pushdown", "--sample", 20)
    expected = from_file(*SPLIT)
    assert_same_tree(found, expected)
    assert found["b"]["p50_ns"] == pytest.approx(expected["b"]["p50_ns"], rel=0.01)
    critical = {n["name"]: n["b"]["critical_ns"] for n in expected["nodes"]}
    assert {n["name"]: n["b"]["critical_ns"] for n in found["nodes"]} == pytest.approx(
        critical, rel=0.25)
    warnings = " ".join(found["warnings"])
    assert "is of 40 examples" in warnings
    for said in ("one server merges all", "not sharded by TraceId"):
        assert (said in warnings) == url.endswith("scattered")


@pytest.mark.parametrize("url", [TABLES["by trace"], NEW], ids=["18", "present"])
@pytest.mark.parametrize("choices", [
    [*SPLIT, "--metric", "self", "--swap", "--type", "get /checkout", "--a-self", "..1.5ms"],
    [*SPLIT, "--focus", "quote", "--b-duration", "1ms..1.8ms"],
    [*between(0, 100), "--b-duration", "7.6ms..",
     "--b-time", f"{moment(START + 70 * SECOND)}..", "--rename", "quote|send=>call"],
], ids=["self", "focus", "rest"])
def test_pushdown_follows_the_choices(spandiff, from_file, url, choices):
    assert_same_tree(spandiff.json("diff", url, *SHOP, *choices, "--pushdown", "--sample", 20),
                     from_file(*choices))


def test_pushdown_divides_one_input_into_slow_and_rest(spandiff):
    report = spandiff.json("diff", TABLES["by trace"], *SHOP, *between(0, 50), "--pushdown")
    assert report["a"]["requests"] + report["b"]["requests"] == sum(
        trace[0].start < START + 50 * SECOND for trace in TRACES)
    roots = [n for n in report["nodes"] if n["parent"] is None and n["b"]]
    assert roots and all(n["b"]["mean_ns"] > n["a"]["mean_ns"] for n in roots)


def tangled(rng, start):
    """Any shape: deep, overlapping, sticking out, empty, with orphans, second roots and copies."""
    trace = rng.getrandbits(128)
    spans = [Span(trace, 1, 0, "shop", rng.choice("pq"), start, rng.randint(5000, 9000) * US)]
    for number in range(2, rng.randint(2, 16)):
        parent = rng.choice([number - 1] * 12 + list(range(1, number)) + [0, 999])
        spans.append(Span(trace, number, parent, rng.choice(("x", "it's \\")), "call",
                          start + rng.randint(-5, 60) * 100 * US, rng.randint(0, 40) * 100 * US,
                          error=rng.random() < 0.1))
    return spans + [dataclasses.replace(span) for span in spans if rng.random() < 0.1]


def compare_pushdown(spandiff, tmp_path, engine, name, traces):
    found = spandiff.json("diff", fill(engine, name, traces), *SHOP, *SPLIT, "--pushdown",
                          "--sample", 1)
    assert_same_tree(found, spandiff.json("diff", save(traces, tmp_path / "all.json"), *SPLIT))
    return found


@both_engines
def test_pushdown_repairs_traces_as_reading_does(spandiff, tmp_path, engine):
    rng = random.Random(3)
    compare_pushdown(spandiff, tmp_path, engine, "tangled",
                     [tangled(rng, START + i * 500 * MS) for i in range(1, 199)])


@both_engines
def test_pushdown_folds_more_names_than_it_can_list(spandiff, tmp_path, engine):
    rng = random.Random(4)

    def names(n):
        return [f"/user/{n}/{n + 1}", f"é{n % 2} v{n % 2} {uuid.UUID(int=rng.getrandbits(128))}",
                f"key_{rng.getrandbits(64):016x}:0x{n:x}", f"0x{n % 2} +0x{n % 2} {n:016}",
                "HTTP/1.1"]

    traces = [[Span(n, i + 1, min(i, 1), "shop", name, START + n * 80 * MS, MS)
               for i, name in enumerate(names(n))] for n in range(1, 1200)]
    found = compare_pushdown(spandiff, tmp_path, engine, "named", traces)
    assert {"/user/{n}/{n}", "HTTP/1.1"} < {node["name"] for node in found["nodes"]}
    assert "at most 4,000 span names" in spandiff(
        "diff", f"{engine}/named", *SHOP, *SPLIT, "--pushdown", "--no-fold", status=2).stderr


def test_pushdown_takes_more_passes_when_memory_is_short(spandiff, tmp_path):
    traces = [[Span(n, i + 1, min(i, 1), "shop", "call", START + n * SECOND + i, 1000 - i)
               for i in range(300)] for n in range(1, 100)]
    fill(OLD, "wide", traces)
    found = spandiff.json("diff", f"{OLD}/wide", *SHOP, *SPLIT, "--pushdown", "--sample", 1,
                          env={"SPANDIFF_HTTP_USER": "small"})
    assert_same_tree(found, spandiff.json("diff", save(traces, tmp_path / "all.json"), *SPLIT))


def test_pushdown_says_what_it_leaves_out(spandiff):
    def trace(number, parents):
        return [Span(number, i + 1, parent, "shop", "call", START + number * SECOND, MS)
                for i, parent in enumerate(parents)]

    url = fill(NEW, "extreme", [trace(1, [0] + [1] * 3000), trace(2, range(260)),
                                trace(60, [0, 3, 2])])
    report = spandiff.json("diff", url, *SHOP, *SPLIT, "--pushdown")
    assert [sum(n[side]["calls"] for n in report["nodes"] if n[side]) for side in "ab"] == [256, 1]
    for said in ("1 trace of over 3,000 spans", "4 spans more than 256 calls deep", "2 spans more"):
        assert said in " ".join(report["warnings"])


@pytest.mark.parametrize("flags", [["--filter", "error"], ["--root", "select"], ["--fix-skew"],
                                   ["--types", "structure"], ["--split", "tier"]], ids=str)
def test_what_cannot_be_pushed_down_is_refused(spandiff, flags):
    assert "cannot be pushed down" in spandiff("diff", TABLES["by trace"], *SHOP, *between(0, 100),
                                               "--pushdown", *flags, status=2).stderr


def test_a_sample_is_of_whole_traces(spandiff):
    report = spandiff.json("spans", TABLES["scattered"], *SHOP, *between(0, 100), "--sample", 50)
    taken = {int(span["trace_id"], 16) for span in report["spans"]}
    assert len(taken) == 50 and "took 50 of about 600" in " ".join(report["warnings"])
    assert len(report["spans"]) == sum(len(t) for t in TRACES if t[0].trace in taken)


def test_attributes_and_events_of_the_present_table(spandiff):
    saved = spandiff("fetch", NEW, *SHOP, *between(0, 100), "--attribute", "tier=gold").stdout
    gold = [trace for trace in TRACES if trace[0].attributes.get("tier") == "gold"]
    assert saved.count('"gold"') == len(gold) and saved.count("began n=1") == len(flat(gold))


@both_engines
def test_users_text_stays_text(spandiff, engine):
    name = "a' OR 1 --\\ `é"
    traces = traffic(4)
    traces[2][0].name = name
    url = fill(engine, "quoted", traces)
    for more in ([], ["--pushdown"]):
        report = spandiff.json("diff", url, *SHOP, *between(0, 100), "--operation", name, *more)
        assert [n["name"] for n in report["nodes"] if n["parent"] is None] == [name]


def test_a_user_who_may_only_read(spandiff, from_file):
    url = TABLES["by trace"].replace("//", "//reader:open-sesame@")
    assert_same_tree(spandiff.json("diff", url, *SHOP, *SPLIT, "--pushdown"), from_file(*SPLIT))
    error = spandiff("diff", url.replace("open", "shut"), *SHOP, status=2).stderr
    assert "password" in error and "sesame" not in error


@pytest.mark.parametrize("url, flags, message", [
    (OLD, SHOP, "end the URL with /DATABASE.TABLE"),
    (f"{OLD}/system.one", SHOP, "has no column Timestamp"),
    (NEW, between(0, 100), "--service: cart, db, index"),
    (NEW, ["--service", "shoop", *between(0, 100)], "no service 'shoop'"),
    (NEW, ["--service", "shoop", *between(0, 100), "--pushdown"], "no service 'shoop'"),
])
def test_mistakes_are_explained(spandiff, url, flags, message):
    assert message in spandiff("diff", url, *flags, status=2).stderr

"""Searching Jaeger v3, Tempo and Zipkin, against stand-ins; and `fetch`."""
import json
import random
import re
import time
import urllib.parse

import pytest

from conftest import DATA
from stand_ins import (MS, SECOND, START, US, Jaeger, Span, Tempo, Zipkin, between, essence, flat,
                       moment, request, save, traffic)

TRACES = traffic(240, slow_from=50)
SHOP = ["--service", "shop", *between(0, 100)]
SPLIT = ["--split-at", moment(START + 50 * SECOND)]
every_kind = pytest.mark.parametrize("kind", [Jaeger, Tempo, Zipkin])


def scheme(kind):
    return kind.__name__.lower() + "+"


def fetched(spandiff, *args):
    """The ids of the traces read, and the warnings."""
    report = spandiff.json("spans", *args)
    return {int(span["trace_id"], 16) for span in report["spans"]}, " ".join(report["warnings"])


def ids(traces):
    return {trace[0].trace for trace in traces}


@every_kind
def test_same_diff_as_from_a_file(spandiff, tmp_path, kind):
    expected = spandiff.json("diff", save(TRACES, tmp_path / "all.json"), *SPLIT)
    with kind(TRACES).serving() as url:
        found = spandiff.json("diff", scheme(kind) + url, "--service", "shop", *SPLIT,
                              "--window", "50s")
    assert essence(found) == essence(expected)
    assert [n["status"] for n in found["nodes"] if n["name"] == "select"] == ["slower"]


@every_kind
@pytest.mark.parametrize("flags, fits", [
    (["--operation", "get /search"], lambda root: root.name == "get /search"),
    (["--attribute", "tier=gold"], lambda root: root.attributes.get("tier") == "gold"),
    (["--min-duration", "6ms"], lambda root: root.duration >= 6 * MS),
    (["--max-duration", "1ms"], lambda root: root.duration <= 1 * MS),
    (between(20, 30), lambda root: 20 * SECOND <= root.start - START < 30 * SECOND),
])
def test_search_flags(spandiff, kind, flags, fits):
    traces = TRACES[::4]
    with kind(traces).serving() as url:
        found, _ = fetched(spandiff, scheme(kind) + url, *SHOP, *flags)
    assert found == ids(trace for trace in traces if fits(trace[0]))


def test_a_breakdown_by_one_attribute_of_a_search_by_another(spandiff):
    gold = [trace for trace in TRACES if trace[0].attributes.get("tier") == "gold"]
    with Zipkin(TRACES).serving() as url:
        report = spandiff.json("breakdown", "zipkin+" + url, "--service", "shop", *SPLIT,
                               "--window", "50s", "--node", "get /checkout",
                               "--attribute", "tier=gold", "--by", "tier")
    [row] = report["values"]
    assert (row["key"], row["value"]) == ("tier", "gold")
    assert row["a"]["calls"] + row["b"]["calls"] == len(gold)


@every_kind
def test_users_text_stays_text(spandiff, kind):
    name = 'a" } || { name = "b\\ &limit=1#é'
    traces = traffic(4)
    traces[2][0].name = name
    with kind(traces).serving() as url:
        found, _ = fetched(spandiff, scheme(kind) + url, *SHOP, "--operation", name)
    assert found == ids([traces[2]])


@every_kind
def test_a_burst_is_found_whole(spandiff, kind):
    rng = random.Random(2)
    burst = [request(rng, START + 30 * SECOND + i * 3 * MS) for i in range(90)]
    with kind(burst).serving() as url:
        found, warnings = fetched(spandiff, scheme(kind) + url, *SHOP, "--sample", 100)
    assert found == ids(burst) and "capped" not in warnings


def test_a_limit_that_the_server_keeps_quiet_about(spandiff):
    with Zipkin(TRACES, cap=12).serving() as url:
        assert fetched(spandiff, "zipkin+" + url, *SHOP)[0] == ids(TRACES)


def test_a_sample_is_random_and_repeatable(spandiff):
    with Zipkin(TRACES).serving() as url:
        found, warnings = fetched(spandiff, "zipkin+" + url, *SHOP, "--sample", 130)
        assert fetched(spandiff, "zipkin+" + url, *SHOP, "--sample", 130)[0] == found
    assert len(found) == 130 and "130 of the 240" in warnings
    assert 50 <= len(found & ids(TRACES[:120])) <= 80


def test_a_capped_sample_covers_the_window_and_says_so(spandiff):
    traces = traffic(1000)
    with Zipkin(traces).serving() as url:
        found, warnings = fetched(spandiff, "zipkin+" + url, *SHOP, "--sample", 60)
    assert len(found) == 60 and "still capped" in warnings
    assert all(len(found & ids(traces[first:first + 250])) >= 6 for first in range(0, 1000, 250))


def test_a_failure_halfway_says_what_is_missing(spandiff):
    server = Zipkin(TRACES)
    server.interfere = lambda _, query: (
        (500, "storage timed out") if int(query["endTs"]) * MS > START + 75 * SECOND else None)
    with server.serving() as url:
        found, warnings = fetched(spandiff, "zipkin+" + url, *SHOP)
    assert found == ids(t for t in TRACES if t[0].start <= START + 75 * SECOND)
    assert "missing from 2023-11-14 22:14:35 to 22:15:00" in warnings
    assert "storage timed out" in warnings


@every_kind
@pytest.mark.parametrize("reply, message", [
    ((400, "limit exceeds max limit"), "HTTP 400: limit exceeds max limit"),
    ((401, ""), "credentials are missing or wrong"),
    ((200, "<!doctype html><title>Log in</title>"), "web page|query port"),
    ((200, '[[{"traceId": "1", "id": "2", "timestamp": 1'), "not JSON|query port"),
])
def test_a_search_that_fails(spandiff, kind, reply, message):
    server = kind(TRACES[:5])
    server.interfere = lambda *_: reply
    with server.serving() as url:
        error = spandiff("info", scheme(kind) + url, *SHOP, status=2).stderr
    assert url in error and any(part in error for part in message.split("|"))


@every_kind
def test_services_are_listed(spandiff, kind):
    with kind(TRACES[:20]).serving() as url:
        def error(*flags):
            return spandiff("info", scheme(kind) + url, *flags, status=2).stderr

        assert "--service: cart, db, index, mail, price, shop" in error()
        assert "no service 'shoop'; the server has: cart" in error("--service", "shoop")
        assert "no request of shop began" in error("--service", "shop", "--window", "30d")


def test_tempo_marks_a_partial_trace_and_fetch_keeps_the_mark(spandiff, tmp_path):
    server = Tempo(TRACES[:10])
    server.oversized = ids(TRACES[:2])
    with server.serving() as url:
        error = spandiff("fetch", "tempo+" + url, *SHOP, "-o", tmp_path / "out.json").stderr
    assert all(query.get("span_pruning") == "false"
               for path, query, _ in server.log if "v2" in path)
    for said in (error, spandiff("info", tmp_path / "out.json").stderr):
        assert "2 partial requests" in said


def each_second_until(end, seconds):
    rng = random.Random(3)
    return [request(rng, end - ago * SECOND - 500 * MS) for ago in range(seconds)]


def test_tempos_last_minute_is_a_whole_minute(spandiff):
    with Tempo(each_second_until(time.time_ns() + 60 * SECOND, 300)).serving() as url:
        found, warnings = fetched(spandiff, "tempo+" + url, "--service", "shop", "--window", "1m")
    assert len(found) == 60 and "capped" not in warnings


def test_a_time_that_tempo_still_hides_is_waited_for(spandiff):
    end = time.time_ns() // SECOND * SECOND - 28 * SECOND
    traces = each_second_until(end, 100)
    with Tempo(traces).serving() as url:
        found, _ = fetched(spandiff, "tempo+" + url, "--service", "shop", "--until", moment(end),
                           "--window", "4s")
    assert found == ids(traces[:4])


@pytest.mark.parametrize("cutoff, said", [(30, "its last 30 s"), (200, "query_end_cutoff")])
def test_what_tempo_hides_of_a_long_window_is_named(spandiff, cutoff, said):
    server = Tempo(each_second_until(time.time_ns(), 500)[::10])
    server.cutoff = cutoff
    with server.serving() as url:
        _, warnings = fetched(spandiff, "tempo+" + url, "--service", "shop", "--since", "-10m")
    assert said in warnings


def test_long_traces_do_not_crowd_out_the_rest(spandiff):
    streams = [[Span(n, 1, 0, "shop", "stream", START - 9 * SECOND, 900 * SECOND)]
               for n in range(1, 501)]
    server = Tempo(streams + TRACES[::6])
    with server.serving() as url:
        found, warnings = fetched(spandiff, "tempo+" + url, *SHOP, "--sample", 100)
    assert found == ids(TRACES[::6]) and "capped" not in warnings
    assert sum(path == "/api/search" for path, _, _ in server.log) < 100


def test_zipkin_behind_a_proxy_that_passes_on_only_its_folder(spandiff):
    server = Zipkin(TRACES[:5])
    server.interfere = lambda handler, _: (
        None if handler.path.startswith("/zipkin/") else (404, "not found"))
    with server.serving() as url:
        assert fetched(spandiff, f"zipkin+{url}/zipkin", *SHOP)[0] == ids(TRACES[:5])
        link = f"{url}/zipkin/traces/{TRACES[0][0].trace:x}"
        assert fetched(spandiff, link)[0] == ids(TRACES[:1])


def test_what_a_new_jaeger_matched_is_kept(spandiff):
    """It matches by scope, which is not read."""
    server = Jaeger(TRACES[:5])
    server.interfere = lambda _, query: (
        None if query.get("query.attributes", "{").startswith("{") else
        (400, {"error": {"httpCode": 400, "message": "malformed parameter query.attributes"}}))
    with server.serving() as url:
        found, _ = fetched(spandiff, "jaeger+" + url, *SHOP, "--attribute", "scope.name=lib")
    assert found == ids(TRACES[:5])


@pytest.mark.parametrize("wanted, more", [
    ("span.kind=server", {"kind": 2}),
    ("span.status=ok", {"status": {"code": 1}}),
    ("error=false", {"status": {}}),
    ("cache=miss", {"events": [{"name": "looked", "attributes": [
        {"key": "cache", "value": {"stringValue": "miss"}}]}]}),
    ("resource.zone=west", {"zone": "west"}),
])
def test_an_older_jaegers_traces_are_matched_as_a_new_one_would(spandiff, wanted, more):
    def batch(trace, fields):
        attributes = {"service.name": "shop", "zone": fields.get("zone", "east")}
        return {"resource": {"attributes": [{"key": key, "value": {"stringValue": value}}
                                            for key, value in attributes.items()]},
                "scopeSpans": [{"spans": [{
                    "traceId": f"{trace:032x}", "spanId": f"{1:016x}", "status": {"code": 2},
                    "startTimeUnixNano": START, "endTimeUnixNano": START + MS, **fields}]}]}

    server = Jaeger()
    server.interfere = lambda handler, _: "/v3/" in handler.path and (
        200, {"result": {"resourceSpans": [batch(1, {}), batch(2, more)]}})
    with server.serving() as url:
        assert fetched(spandiff, "jaeger+" + url, *SHOP, "--attribute", wanted)[0] == {2}


def test_jaegers_mark_on_a_trace_that_it_cut(spandiff):
    mark = "trace has more than 1 spans, showing first 1 spans only"
    old = {"traceID": "1", "spanID": "1", "operationName": "a", "startTime": 5, "duration": 1}
    for warning, count in ((mark, 1), ("clock skew adjustment disabled", 0)):
        new = {"traceId": "1", "spanId": "1", "endTimeUnixNano": 9, "attributes": [
            {"key": "@jaeger@warnings",
             "value": {"arrayValue": {"values": [{"stringValue": warning}]}}}]}
        for reply in ({"data": [{"traceID": "1", "spans": [{**old, "warnings": [warning]}]}]},
                      {"result": {"resourceSpans": [{"scopeSpans": [{"spans": [new]}]}]}}):
            said = spandiff("info", "-", stdin=json.dumps(reply).encode()).stderr
            assert said.count("1 partial request") == count


def test_older_tempo_says_which_traces_it_refused(spandiff):
    server = Tempo(TRACES[:10])
    server.old, server.oversized = True, ids(TRACES[:1])
    with server.serving() as url:
        found, warnings = fetched(spandiff, "tempo+" + url, *SHOP)
    assert found == ids(TRACES[1:10])
    assert "1 of 10 traces" in warnings and f"{TRACES[0][0].trace:x}" in warnings
    assert "exceeds max size" in warnings


@every_kind
def test_traces_by_id(spandiff, kind):
    with kind(TRACES[:5]).serving() as url:
        found, warnings = fetched(spandiff, scheme(kind) + url, "--trace", "abc",
                                  "--trace", f"{TRACES[3][0].trace:x}")
    assert found == ids([TRACES[3]]) and "0000000000000abc" in warnings


@pytest.mark.parametrize("kind, name, service, second, spans", [
    (Jaeger, "otlp/jaeger-api-v3.json", "frontend", 1782036644, 40),
    (Tempo, "otlp/tempo-minishop.json", "backend-service", 1741946418, 10),
    (Tempo, "otlp/tempo-old-export.json", "lb", 1627471657, 6),
    (Zipkin, "zipkin/yelp.json", "routing", 1571896375, 16),
])
def test_replies_of_real_servers(spandiff, shared, kind, name, service, second, spans):
    path = shared / "corpus" / name
    expected = spandiff.json("spans", path)["spans"]
    root = Span(int(expected[0]["trace_id"], 16), 1, 0, service, "", int(expected[0]["start"]), 1)
    server = kind([[root]])
    server.old = True

    def real_reply(handler, query):
        status, body = server.answer(urllib.parse.urlsplit(handler.path).path, query)
        if status == 200 and body and "/api/search" not in handler.path:
            return 200, (b"[%b]" if kind is Zipkin else b"%b") % path.read_bytes()

    server.interfere = real_reply
    with server.serving() as url:
        found = spandiff.json("spans", scheme(kind) + url, "--service", service,
                              "--since", second - 100, "--window", "200s")["spans"]
    assert found == expected and len(found) == spans


def test_pasted_links(spandiff):
    traces, end = TRACES[:60], START + 20 * SECOND
    gold = ids(t for t in traces if t[0].attributes.get("tier") == "gold" and t[0].start < end)
    one, other = (f"{trace[0].trace:032x}" for trace in traces[:2])
    with Jaeger(traces).serving() as url:
        query = urllib.parse.urlencode({
            "end": end // US, "limit": 2, "lookback": "custom", "service": "shop",
            "operation": "all", "start": START // US, "tags": '{"tier":"gold"}'})
        assert fetched(spandiff, f"{url}/search?{query}&maxDuration&minDuration")[0] == gold
        assert fetched(spandiff, f"{url}/trace/{one}?uiFind=x")[0] == ids(traces[:1])
        assert fetched(spandiff, f"{url}/trace/{one}...{other}")[0] == ids(traces[:2])
    with Zipkin(traces).serving() as url:
        assert fetched(spandiff, f"{url}/zipkin/?serviceName=shop&annotationQuery=tier%3Dgold"
                                 f"&lookback=15m&endTs={end // MS}&limit=2")[0] == gold
        assert fetched(spandiff, f"{url}/zipkin/traces/{one}")[0] == ids(traces[:1])


def test_each_side_has_its_own_search_and_base_path(spandiff):
    server = Jaeger(TRACES)
    server.interfere = lambda handler, query: server.answer(
        urllib.parse.urlsplit(handler.path).path.removeprefix("/tracing"), query)
    with server.serving() as url:
        sides = [f"jaeger+{url}/tracing/?since={(START + first * SECOND) // MS}&window=20s"
                 for first in (0, 70)]
        report = spandiff.json("diff", *sides, "--service", "shop")
    assert all(path.startswith("/tracing/api/") for path, _, _ in server.log)
    assert [report[side]["requests"] for side in "ab"] == [
        sum(0 <= t[0].start - START - first * SECOND < 20 * SECOND for t in TRACES)
        for first in (0, 70)]


@pytest.mark.parametrize("flags, message", [
    (["--since", "-1h", "--until", "-2h"], "--since must come before --until"),
    (["--since", "-2h", "--until", "-1h", "--window", "5m"], "at most two"),
    (["--window", "-5m"], "--window must be above 0"),
    (["--attribute", "tier"], "KEY=VALUE"),
    (["--sample", "0"], "--sample"),
    (["--trace", "xyz"], "hex digits"),
    (["--min-duration", "2s", "--max-duration", "1s"], "below --min-duration"),
])
def test_bad_flags_send_nothing(spandiff, flags, message):
    server = Zipkin()
    with server.serving() as url:
        assert message in spandiff("info", "zipkin+" + url, *flags, status=2).stderr
    assert not server.log


def test_fetch_saves_what_was_fetched(spandiff, tmp_path):
    with Zipkin(TRACES).serving() as url:
        spandiff("fetch", "zipkin+" + url, *SHOP, "-o", tmp_path / "out.json")
    saved = {
        (int(s["traceId"], 16), int(s["spanId"], 16), int(s.get("parentSpanId", "0"), 16),
         group["resource"]["attributes"][-1]["value"]["stringValue"], s["name"],
         int(s["startTimeUnixNano"]), int(s["endTimeUnixNano"]), "status" in s,
         next((a["value"]["stringValue"] for a in s["attributes"] if a["key"] == "tier"), None))
        for group in json.loads((tmp_path / "out.json").read_text())["resourceSpans"]
        for s in group["scopeSpans"][0]["spans"] if len(s["traceId"]) == 32}
    assert saved == {(s.trace, s.id, s.parent, s.service, s.name, s.start, s.start + s.duration,
                      s.error, s.attributes.get("tier")) for s in flat(TRACES)}


@pytest.mark.parametrize("case", sorted(p.name for p in (DATA / "cases").glob("*.*.json*")))
def test_fetch_converts_files(spandiff, tmp_path, case):
    def spans(path):
        return [{**span, "start": None} for span in spandiff.json("spans", path)["spans"]]

    spandiff("fetch", DATA / "cases" / case, "-o", tmp_path / "out.json")
    assert spans(tmp_path / "out.json") == spans(DATA / "cases" / case)


def test_fetch_never_writes_to_its_input(spandiff, tmp_path):
    path = save(TRACES[:2], tmp_path / "in.json")
    before = path.read_bytes()
    spandiff("fetch", path, "-o", path, status=2)
    assert path.read_bytes() == before


@pytest.mark.parametrize("form, link", [
    ("markdown", r"\[(?P<id>\w+)\]\(URL/trace/(?P=id)\)"),
    ("html", r'<a rel="noreferrer" href="URL/trace/(?P<id>\w+)">(?P=id)</a>')])
def test_a_report_links_its_traces_to_the_server(spandiff, form, link):
    with Jaeger(TRACES).serving() as url:
        text = spandiff("why", "jaeger+" + url, *SHOP, *SPLIT, "--format", form).stdout
    for lead in ("see:", "A is the trace", "B is the trace"):
        found = re.search(f"{lead} {link.replace('URL', re.escape(url))}", text)
        assert found and int(found["id"], 16) in ids(TRACES)

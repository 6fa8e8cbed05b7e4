"""Vendors' JSON and consoles' text. The files in data/vendors were written by the real SDKs."""
import json

import pytest

from conftest import DATA
from span_files import EPOCH_NS, dump, requests, rows, rows_read
from vendor_files import FORMS, composed

MS = 10**6


def spans_for(form):
    """Only what the format can hold."""
    spans = requests(8)
    if form in ("datadog, agent", "datadog, page"):
        return [s._replace(trace=s.trace % 2**64) for s in spans]
    if form == "x-ray":
        return [s._replace(service="GET /cart") for s in spans]
    if form == "x-ray, answer":
        return [s._replace(service=s.name) for s in spans]
    return [s._replace(service=None) for s in spans] if form == "sentry" else spans


def by_name(spandiff, content):
    return {span["name"]: span for span in spandiff.json("spans", "-", stdin=content)["spans"]}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_spans(spandiff, form):
    spans = spans_for(form)
    content = FORMS[form](spans)
    assert rows_read(spandiff.json("spans", "-", stdin=content)) == rows(spans)
    info = spandiff.json("info", "-", stdin=content)
    assert info["formats"][0] == form.split(",")[0]
    assert (info["errors"], info["warnings"]) == (sum(s.error for s in spans), [])
    copy = spandiff("fetch", "-", "-o", "-", stdin=content).stdout
    assert copy.count('{"key":"plan","value":{"stringValue":"gold"}}') == len(spans)
    assert '"key":"duration"' not in copy


@pytest.mark.parametrize("form", ["datadog, agent", "elastic-apm", "x-ray, answer", "cloud-trace"])
def test_what_precedes_a_cut_is_kept(spandiff, form):
    spans = spans_for(form)
    content = FORMS[form](spans)
    report = spandiff.json("spans", "-", stdin=content[:len(content) * 3 // 4])
    assert len(spans) // 2 < len(report["spans"]) and set(rows_read(report)) < set(rows(spans))
    assert "cut short" in report["warnings"][0]


@pytest.mark.parametrize("file, wrap, root_ns", [
    ("node-console.txt", bytes, 120 * MS), ("node-console.txt", composed, 120 * MS),
    ("x-ray.json", bytes, 120 * MS), ("sentry.json", bytes, 431_000)])
def test_what_real_sdks_wrote(spandiff, file, wrap, root_ns):
    spans = by_name(spandiff, wrap((DATA / "vendors" / file).read_bytes()))
    root, child = spans["GET /cart"], spans["SELECT cart"]
    assert (int(root["start"]), root["duration_ns"], root["error"]) == (EPOCH_NS, root_ns, False)
    assert (child["parent_id"], child["duration_ns"]) == (root["span_id"], 90 * MS)
    assert child["error"] and child["service"] == (None if "sentry" in file else "shop")


TRACE, ROOT, CHILD = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", "53995c3f42cd8ad8"
CALLS = [(ROOT, "", "GET /cart", 120), (CHILD, ROOT, "SELECT", 90)]


def hits(documents):
    return {"hits": {"hits": [{"_source": document} for document in documents]}}


OTHER_ANSWERS = {
    "Elastic, from OpenTelemetry": hits(
        {"@timestamp": "1700000000000.0", "trace_id": TRACE, "span_id": span, "name": name,
         "parent_span_id": parent, "kind": "Server", "duration": ms * MS, "scope": {},
         "resource": {"attributes": {"service.name": "7"}}} for span, parent, name, ms in CALLS),
    "Kibana": {"traceItems": {"traceDocs": [
        {"timestamp": {"us": 1700000000 * MS}, "trace": {"id": TRACE}, "parent": {"id": parent},
         "span": {"id": span, "name": name, "duration": {"us": ms * 1000}},
         "service": {"name": "7"}} for span, parent, name, ms in CALLS]}},
    "OpenSearch, from the collector": hits(
        {"traceId": TRACE, "spanId": span, "parentSpanId": parent, "name": name,
         "startTime": "2023-11-14T22:13:20Z", "endTime": f"2023-11-14T22:13:20.{ms:03}Z",
         "instrumentationScope": {}, "resource": {"service.name": "7"}}
        for span, parent, name, ms in CALLS),
    "Sentry's API": {
        "projectID": "7", "title": "GET /cart", "entries": [{"type": "spans", "data": [
            {"trace_id": TRACE, "span_id": CHILD, "parent_span_id": ROOT, "description": "SELECT",
             "op": "db", "start_timestamp": 1700000000, "timestamp": 1700000000.09}]}],
        "contexts": {"trace": {"trace_id": TRACE, "span_id": ROOT}},
        "startTimestamp": 1700000000, "endTimestamp": 1700000000.12},
    "SkyWalking's list of traces": {"data": {"queryTraces": {"traces": [{"spans": [
        {"traceId": "a.1.2", "segmentId": "a.1.3", "spanId": i, "parentSpanId": i - 1,
         "serviceCode": "7", "endpointName": name, "startTime": 1700000000000,
         "endTime": 1700000000000 + ms} for i, (_, _, name, ms) in enumerate(CALLS)]}]}}},
}


@pytest.mark.parametrize("form", OTHER_ANSWERS)
def test_other_answers(spandiff, form):
    spans = by_name(spandiff, json.dumps(OTHER_ANSWERS[form]).encode())
    assert {name: (int(span["start"]), span["duration_ns"], span["service"])
            for name, span in spans.items()} == {
        name: (1700000000 * 10**9, ms * MS, "7") for _, _, name, ms in CALLS}
    assert spans["SELECT"]["parent_id"] == spans["GET /cart"]["span_id"]


def test_node_keeps_kinds_events_and_strings_of_several_lines(spandiff):
    copy = spandiff("fetch", DATA / "vendors" / "node-console.txt", "-o", "-").stdout
    assert r"n, o\nFROM cart WHERE owner = $1 AND state = $2\u0001" in copy
    assert '"kind":2' in copy and '"kind":3' in copy and f'"{EPOCH_NS + 20 * MS}"' in copy


def test_a_garbled_node_span_costs_only_itself(spandiff):
    text = (DATA / "vendors" / "node-console.txt").read_bytes()
    report = spandiff.json("spans", "-", stdin=text.replace(b"kind: 2,", b"kind: 2, ]"))
    assert [span["name"] for span in report["spans"]] == ["GET /cart"]
    assert "left out 1 garbled or cut short span, the first at line 6" in report["warnings"][0]


def test_skywalking_counts_spans_anew_in_each_segment(spandiff):
    def span(name, start, **more):
        return {"operationName": name, "startTime": EPOCH_NS // MS + start,
                "endTime": EPOCH_NS // MS + 100 - start, **more}
    spans = by_name(spandiff, dump([
        {"traceId": "t.1", "traceSegmentId": "a", "service": "shop", "spans": [
            span("call", 10, spanId=1, isError=True), span("root", 0, parentSpanId=-1)]},
        {"spans": [span("serve", 20, spanId=0, parentSpanId=-1,
                        refs=[{"parentTraceSegmentId": "a", "parentSpanId": 1}])],
         "traceId": "t.1", "traceSegmentId": "b", "service": "stock"}]))
    assert [(s["service"], s["duration_ns"], s["error"], s["parent_id"])
            for s in spans.values()] == [
        ("shop", 100 * MS, False, None), ("shop", 80 * MS, True, spans["root"]["span_id"]),
        ("stock", 60 * MS, False, spans["call"]["span_id"])]


def test_a_bad_time_and_deep_nesting_are_refused(spandiff):
    segment = '{"trace_id":"1-0","id":"1","name":"a","end_time":2,"start_time":%s}'
    assert "'soon' is not a time" in spandiff(
        "info", "-", stdin=(segment % '"soon"').encode(), status=2).stderr
    assert "limit of 200 levels" in spandiff(
        "info", "-", stdin=(segment % ("[" * 300 + "]" * 300)).encode(), status=2).stderr


@pytest.mark.parametrize("form", ["dotnet-console", "collector-debug"])
def test_a_consoles_first_span_may_follow_much_other_output(spandiff, tmp_path, form):
    spans, path = spans_for(form), tmp_path / "app.log"
    other = b"2023-11-14 22:00:00 UTC [7] LOG:  the database is starting up\n"
    path.write_bytes(other * 3000 + FORMS[form](spans))
    assert rows_read(spandiff.json("spans", path)) == rows(spans)
    assert spandiff.json("info", path)["spans"] == len(spans)

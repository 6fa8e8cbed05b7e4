"""Each span format, and what users of other tools report of reading them."""
import json

import pytest

from conftest import DATA
from span_files import (EPOCH_NS, FORMS, Span, delimited, dump, field, jaeger, jaeger_traces,
                        lines, otlp, otlp_batches, otlp_lines, requests, rows, rows_read, zipkin,
                        zipkin_span)

SPANS = requests(8)
ROOT = Span(1 << 64, 1, 0, "shop", "root", EPOCH_NS, 9000)
CHILD = Span(1 << 64, 2, 1, "shop", "child", EPOCH_NS + 1000, 4000)


@pytest.fixture
def read(spandiff):
    """The report on some bytes, with its spans also by name."""
    def run(content, *flags):
        report = spandiff.json("spans", "-", *flags, stdin=content)
        return {**report, **{span["name"]: span for span in report["spans"]},
                "warned": "\n".join(report["warnings"])}
    return run


def case(name):
    return (DATA / "cases" / name).read_bytes()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_spans(spandiff, read, form):
    content = FORMS[form](SPANS)
    assert rows_read(read(content)) == rows(SPANS)
    info = spandiff.json("info", "-", stdin=content)
    assert info["formats"] == [form.split(",")[0]]
    assert (info["errors"], info["warnings"]) == (sum(s.error for s in SPANS), [])


@pytest.mark.parametrize("form", FORMS)
def test_what_precedes_a_cut_is_kept(read, form):
    content = FORMS[form](SPANS)
    report = read(content[:len(content) * 3 // 4].rstrip(b'\n,0123456789'))
    times = {row[:3] + row[4:] for row in rows_read(report)}  # a service may follow the cut
    assert len(times) > len(SPANS) // 2
    assert times < {row[:3] + row[4:] for row in rows(SPANS)}
    assert "cut short" in report["warned"]


def test_bad_json_is_refused_at_its_place(spandiff, tmp_path):
    text = jaeger(SPANS, indent=1).split(b"\n")
    line = max(i for i, content in enumerate(text) if b'"duration"' in content)
    text[line] = text[line].replace(b":", b"=")
    (tmp_path / "bad.json").write_bytes(b"\n".join(text))
    done = spandiff("info", tmp_path / "bad.json", status=2)
    assert f"bad.json: line {line + 1}, column 16: bad JSON: expected ':', found '='" in done.stderr
    assert not done.stdout


def test_copies_count_once_and_namesakes_are_kept(read):
    report = read(otlp([ROOT, CHILD]) + otlp([ROOT, CHILD, CHILD._replace(name="other")]))
    assert sorted(span["name"] for span in report["spans"]) == ["child", "other", "root"]
    assert "2 duplicate spans" in report["warned"] and "id of a different span" in report["warned"]


@pytest.mark.parametrize("content", [
    otlp([ROOT, CHILD._replace(duration=-2000)]),
    jaeger([ROOT, CHILD._replace(duration=2**64 - 2000)]),
    jaeger([ROOT, CHILD._replace(duration=(2**64 - 2) * 1000)]),
], ids=["end before start", "wrapped in ns", "wrapped in us"])
def test_a_negative_length_becomes_zero(read, content):
    report = read(content)
    assert (report["child"]["duration_ns"], report["root"]["self_ns"]) == (0, 9000)
    assert "negative length" in report["warned"]


@pytest.mark.parametrize("parent", [ROOT.id, CHILD.id], ids=["its own parent", "a ring"])
def test_cycles_are_broken(read, parent):
    report = read(zipkin([ROOT._replace(parent=parent), CHILD]))
    assert (report["root"]["critical_ns"], report["child"]["critical_ns"]) == (5000, 4000)
    assert "1 cycle" in report["warned"]


def test_span_ids_belong_to_their_trace(read):
    other = [ROOT._replace(trace=5, name="second"), CHILD._replace(trace=5, duration=1000)]
    report = read(zipkin([ROOT, CHILD, *other]))
    assert (report["root"]["self_ns"], report["second"]["self_ns"]) == (5000, 8000)
    assert not report["warnings"]


def test_a_reference_to_another_trace_is_only_a_link(read):
    report = read(case("follows-from.jaeger.json"))
    assert report["accept-parcel"]["parent_id"] is None and "orphan" not in report["warned"]


def test_orphans_are_counted(read):
    """Of two spans without their parents, one is the server at the top of its request."""
    assert "1 orphan span " in read(case("missing-parent.zipkin.json"))["warned"]


def otlp_with(*spans_and_members):
    batches = []
    for span, members in spans_and_members:
        batches += otlp_batches([span])
        batches[-1]["scopeSpans"][0]["spans"][0].update(members)
    return dump({"resourceSpans": batches})


@pytest.mark.parametrize("members, orphan", [
    ({"flags": 0x301}, False), ({"kind": 2}, False), ({"kind": 5}, False),
    ({"flags": 0x101, "kind": 2}, True), ({"kind": 3}, True)])
def test_a_root_that_was_called_from_outside_is_no_orphan(read, members, orphan):
    report = read(otlp_with((ROOT._replace(parent=77), members), (CHILD, {})))
    assert ("orphan" in report["warned"]) == orphan


@pytest.mark.parametrize("flags", [[], ["--fix-skew"]])
def test_an_overhang_within_a_tick_of_the_clock_is_no_skew(read, flags):
    """Node starts spans on whole milliseconds, and measures their lengths finely."""
    call = ROOT._replace(start=EPOCH_NS + 10**6, duration=5_300_123)
    served = CHILD._replace(service="stock", start=EPOCH_NS + 3 * 10**6, duration=3_900_456)
    report = read(otlp([call, served]), *flags)
    assert (int(report["child"]["start"]), report["warnings"]) == (served.start, [])
    assert read(otlp([call, served._replace(start=served.start + 10**6)]), *flags)["warnings"]


def test_skew_is_reported_and_corrected_only_on_request(read):
    as_read, fixed = (read(case("clock-skew.otlp.json"), *flags) for flags in ([], ["--fix-skew"]))
    assert "2 spans outside" in as_read["warned"] and "moved" in fixed["warned"]
    assert int(as_read["vault-read"]["start"]) < int(as_read["call-vault"]["start"])
    assert int(fixed["vault-read"]["start"]) >= int(fixed["call-vault"]["start"])


def test_a_shared_id_gives_a_client_and_its_server(read):
    report = read(case("shared-span-id.zipkin.json"))
    assert report["serve-routes"]["parent_id"] == report["ask-routes"]["span_id"]
    assert report["scan-stops"]["parent_id"] == report["serve-routes"]["span_id"]
    assert report["serve-routes"]["service"] != report["ask-routes"]["service"]


@pytest.mark.parametrize("copies", [1, 2])
def test_halves_share_an_id_in_other_formats_too(read, copies):
    report = read(delimited([["trace_id", "id", "parent_id", "name", "kind", "ts_s", "dur_s"]] + [
        ["a1", "1", "", "server", "server", 1, 5],
        ["a1", "1", "", "client", "client", 0, 9],
        ["a1", "2", "1", "query", "", 2, 2]] * copies))
    assert [(span["name"], span["critical_ns"]) for span in report["spans"]] == [
        ("client", 4 * 10**9), ("server", 3 * 10**9), ("query", 2 * 10**9)]
    assert len(report["warnings"]) == copies - 1


def test_a_zipkin_span_may_come_in_parts(read):
    whole = zipkin_span(CHILD)
    begun = {key: whole[key] for key in whole if key not in ("duration", "name")}
    ended = {key: whole[key] for key in ("traceId", "id", "name", "duration")}
    report = read(dump([begun, zipkin_span(ROOT)]) + dump([ended]))
    assert rows_read(report) == rows([ROOT, CHILD])


def test_a_span_with_no_end_runs_to_the_end_of_the_recording(read):
    child = read(otlp([ROOT, CHILD._replace(duration=-CHILD.start)]))["child"]
    assert (child["unfinished"], child["duration_ns"]) == (True, 8000)


def test_ids_are_numbers_however_they_are_spelled(read):
    trace, = jaeger_traces([ROOT._replace(id=0xab), CHILD._replace(parent=0xab)])
    trace["spans"][0]["spanID"] = "AB"
    report = read(dump(trace))
    assert report["child"]["parent_id"] == report["root"]["span_id"] == "00000000000000ab"


def test_spans_may_follow_many_lines_of_other_signals(read):
    record = {"traceId": "ab" * 16, "spanId": "cd" * 8, "body": {"stringValue": "x" * 1000}}
    logs = lines([{"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}] * 100)
    assert rows_read(read(logs + otlp_lines(SPANS))) == rows(SPANS)


def test_metrics_in_a_protobuf_file_are_no_spans(read):
    metric = field(1, field(2, field(2, field(1, b"load") + field(2, b"Its mean") + field(7, b""))))
    report = read(len(metric).to_bytes(4, "big") + metric + FORMS["otlp-protobuf, prefixed"](SPANS))
    assert (rows_read(report), report["warnings"]) == (rows(SPANS), [])


def test_a_second_format_in_one_file_is_not_dropped_in_silence(read):
    assert "records in the format of OTLP" in read(jaeger([ROOT]) + otlp([CHILD]))["warned"]


def test_a_span_without_an_id_is_counted(read):
    batches = otlp_batches([ROOT, CHILD])
    del batches[0]["scopeSpans"][0]["spans"][1]["spanId"]
    assert "left out 1 span with no id" in read(dump({"resourceSpans": batches}))["warned"]


def test_an_answer_that_the_server_called_incomplete_is_said_to_be(read):
    lost = {"data": list(jaeger_traces(SPANS)), "errors": [{"msg": "trace not found"}]}
    large = {"trace": {"resourceSpans": otlp_batches(SPANS)}, "status": "PARTIAL"}
    assert all("it is incomplete" in read(dump(answer))["warned"] for answer in (lost, large))


def event(phase, name, ts, **more):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 1, **more}


def test_chrome_times_are_exact(read):
    report = read(b'[{"ph":"X","name":"a","pid":1,"tid":1,"ts":1700000000000000.123,"dur":"2.5"},')
    assert (report["a"]["start"], report["a"]["duration_ns"]) == ("1700000000000000123", 2500)
    assert not report["warnings"]  # the format allows an open list


def test_chrome_async_events_nest_by_id_across_threads(read):
    report = read(dump([event("e", "fetch", 50, id=7, cat="net", tid=2),
                        event("b", "fetch", 10, id=7, cat="net"),
                        event("b", "dns", 12, id=7, cat="net"),
                        event("b", "other", 13, id=8, cat="net"),
                        event("e", "never begun", 15, id=7, cat="net"),
                        event("e", "dns", 20, id=7, cat="net"),
                        event("B", "open", 30), event("i", "last", 90)]))
    assert (report["fetch"]["self_ns"], report["dns"]["duration_ns"]) == (32000, 8000)
    assert [(report[name]["unfinished"], report[name]["duration_ns"], report[name]["parent_id"])
            for name in ("other", "open")] == [(True, 77000, None), (True, 60000, None)]


def family(header, root, child, separator=","):
    return delimited([["trace_id", "span_id", "parent_id", "name", *header.split("|")],
                      ["a1", "1", "", "root", *root], ["a1", "2", "1", "child", *child]], separator)


@pytest.mark.parametrize("header, root, child", [
    ("start|end", [1700000000, 1700000009], [1700000001, 1700000005]),
    ("START_MS|Duration (s)", [1700000000000, 9], [1700000001000, 4]),
    ("startTime|duration", [1700000000000000, 9000000], [1700000001000000, 4000000]),
    ("start time|duration", ["2023-11-14T23:13:20+01:00", "9s"], ["2023-11-14 22:13:21", "4000ms"]),
    ("timestamp|latency_ms", ["14.11.2023 22:13:20", "9.000,0"], ["14.11.2023 22:13:21", "4000,0"]),
    ("start_ms|duration_ms", ["1.700.000.000.000", "9.000"], ["1.700.000.001.000", "4.000"]),
    ("start_ms|duration_ms", ["1,700,000,000,000", "9,000"], ["1,700,000,001,000", "4,000"]),
    ("start|end", ["11/14/2023 10:13:20 PM", "Nov 14, 2023 22:13:29"], [1700000001.0, 1700000005]),
    ("@timestamp|duration", ["Nov 14, 2023 @ 22:13:20.000", "00:00:09"],
     ["2023-11-14 23:13:21 +0100 CET", "0 days 00:00:04.000000"]),
    ("start|duration", [1700000000, "PT9S"], [1700000001, "PT0M4.0S"]),
])
def test_table_times_come_in_many_spellings(read, header, root, child):
    report = read(family(header, root, child, ";"))
    assert (report["root"]["start"], report["root"]["self_ns"]) == (str(EPOCH_NS), 5 * 10**9)
    assert not report["warnings"]


@pytest.mark.parametrize("micro", [b"\xc2\xb5", b"\xce\xbc", b"\xb5", b"?", b"\xef\xbf\xbd"])
def test_microseconds_in_any_encoding_are_no_seconds(read, micro):
    content = family("start|duration (@s)", [EPOCH_NS, 9], [EPOCH_NS, 4]).replace(b"@", micro)
    assert read(content)["root"]["duration_ns"] == 9000


def test_the_dates_of_a_spreadsheet(read):
    days = [f"{25569 + (1700000000 + second) / 86400:.10f}" for second in (0, 7)]
    report = read(family("start|duration_ms", [days[0], 9000], [days[1], 4000]))
    assert (report["root"]["start"], report["root"]["self_ns"]) == (str(EPOCH_NS), 7 * 10**9)
    assert "spreadsheet" in report["warned"]
    uptime = read(family("start|duration_s", ["45244.123456", 9], ["45245.123456", 4]))
    assert uptime["root"]["start"] == "45244123456000"


@pytest.mark.parametrize("root, its_parent, as_parent", [
    ("10", "", "10.0"), ("0", "-1", "0"), ("0", "-1.0", "0.0"), ("a" * 16, "b" * 32, "a" * 16)])
def test_table_ids_as_other_tools_write_them(read, root, its_parent, as_parent):
    report = read(delimited([
        ["operation_Id", "id", "operation_ParentId", "operation_Name", "name", "start_s", "dur_s"],
        ["b" * 32, "7", as_parent, "root", "child", 1, 4],
        ["b" * 32, root, its_parent, "root", "root", 0, 9]]))
    assert (report["root"]["self_ns"], report["warnings"]) == (5 * 10**9, [])
    assert report["child"]["parent_id"] == report["root"]["span_id"] == root.zfill(16)


def test_a_guessed_unit_is_named(read):
    content = family("start|duration", [EPOCH_NS, 900], [EPOCH_NS + 10**8, 400])
    assert "duration is ambiguous: read as milliseconds" in read(content)["warned"]
    told = read(content, "--columns", "duration=duration:s")
    assert (told["root"]["duration_ns"], told["warnings"]) == (900 * 10**9, [])


def test_a_point_that_may_group_thousands_is_named(read):
    report = read(family("start|duration_ms", [EPOCH_NS, "9.500"], [EPOCH_NS, "4.000"], ";"))
    assert report["root"]["duration_ns"] == 9_500_000 and "ambiguous" in report["warned"]


def test_a_unit_that_cannot_be_guessed_is_asked_for(spandiff):
    done = spandiff("spans", "-", stdin=family("start|end", [5, 90], [10, 20]), status=2)
    assert "line 2" in done.stderr and "--columns start=start:ms" in done.stderr


def test_columns_can_be_named(spandiff, read):
    content = delimited([["req", "me", "up", "who", "what", "from", "took"],
                         ["a1", "1", "", "shop", "root", 5, 9],
                         ["a1", "2", "1", "db", "child", 6, 4]])
    names = "trace=req,span=me,parent=up,service=who,name=what,start=from:ms,duration=took:ms"
    report = read(content, "--columns", names)
    assert (report["root"]["self_ns"], report["child"]["service"]) == (5 * 10**6, "db")
    done = spandiff("spans", "-", "--columns", names + "x", stdin=content, status=2)
    assert "the columns are req, me, up" in done.stderr


def test_a_bad_cell_is_refused_at_its_line(spandiff):
    content = family("start|duration_ms", [EPOCH_NS, 9], ["soon", 4])
    done = spandiff("spans", "-", stdin=content, status=2)
    assert "line 3: 'soon' in column start" in done.stderr


def test_info_names_only_the_first_of_many_hosts(spandiff):
    content = delimited([["trace_id", "id", "parent_id", "name", "host", "start_s", "dur_s"]] + [
        ["a1", n, "1" * (n > 1), "call", f"box{n}", n, 50 - 2 * n] for n in range(1, 21)])
    assert len(spandiff.json("info", "-", stdin=content)["hosts"]) == 20
    assert "and 12 more" in spandiff("info", "-", stdin=content).stdout


def test_async_events_that_overlap_stand_side_by_side(read):
    report = read(dump([{"name": name, "ph": phase, "ts": ts, "id": 1, "pid": 1}
                        for name, start, end in [("all", 0, 50), ("a", 1, 30), ("b", 10, 45)]
                        for phase, ts in [("b", start), ("e", end)]]))
    assert [(report[name]["duration_ns"], report[name]["parent_id"], report[name]["unfinished"])
            for name in "ab"] == [(ns, report["all"]["span_id"], False) for ns in (29000, 35000)]


def test_chrome_takes_a_late_base_time_and_a_leading_comma(read):
    event = b'{"name":"a","ph":"X","ts":2.5,"dur":1}'
    report = read(b'{"traceEvents":[%s],"baseTimeNanoseconds":%d}' % (event, EPOCH_NS))
    assert int(report["a"]["start"]) == EPOCH_NS + 2500
    assert read(b"[," + event + b"]")["a"]["duration_ns"] == 1000


def test_zipkin_with_no_time_or_in_milliseconds(read):
    root, other = zipkin_span(ROOT), zipkin_span(ROOT._replace(trace=7, name="other"))
    del other["timestamp"]
    assert int(read(dump([root, other]))["other"]["start"]) == EPOCH_NS
    assert "if they are of 2023-11-14" in read(dump([{**root, "timestamp": 17 * 10**11}]))["warned"]


def test_a_service_among_the_attributes_counts_if_there_is_no_other(read):
    root = {**zipkin_span(ROOT), "tags": {"service.name": "tagged"}}
    assert read(dump([root]))["root"]["service"] == "shop"
    assert read(dump([{**root, "localEndpoint": {}}]))["root"]["service"] == "tagged"


def test_info_keeps_its_figures_when_a_name_holds_a_zero_byte(spandiff):
    span = {"traceId": "0000000000000001", "id": "0000000000000001", "name": "get",
            "timestamp": 1_700_000_000_000_000, "duration": 500,
            "localEndpoint": {"serviceName": "sh\0op"}}
    info = spandiff.json("info", "-", stdin=json.dumps([span]).encode())
    assert (info["spans"], info["service_names"]) == (1, ["sh\0op"])

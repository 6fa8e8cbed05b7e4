"""ftrace, perf and strace, on small files whose answers were worked out by hand."""
import gzip
import json
import shutil
import subprocess

import pytest

import kernel_files as files
from conftest import DATA
from kernel_files import FORMS, STORY, WALL_OFFSET, at, enter, leave, mark, story, switch


def span(start, end, host="box", number=1, parent=None, tid=10):
    def attributes(**values):
        return [{"key": key.replace("_", "."),
                 "value": {"intValue" if isinstance(value, int) else "stringValue": value}}
                for key, value in values.items()]

    return json.dumps({"resourceSpans": [{
        "resource": {"attributes": attributes(service_name="web", host_name=host)},
        "scopeSpans": [{"spans": [{
            "traceId": "1" * 32, "spanId": f"{number:016x}", "name": "GET",
            "parentSpanId": f"{parent:016x}" if parent else "",
            "startTimeUnixNano": str(WALL_OFFSET + start),
            "endTimeUnixNano": str(WALL_OFFSET + end),
            "attributes": attributes(thread_id=tid)}]}]}]}) + "\n"


@pytest.fixture
def incident(tmp_path):
    def make(*traces):
        (tmp_path / "spans.jsonl").write_text(span(at(100), at(300_000)))
        for number, trace in enumerate(traces):
            (tmp_path / f"trace{number}").write_bytes(
                trace.encode() if isinstance(trace, str) else trace)
        return tmp_path
    return make


def figures(row):
    return {"states_ns": row["states_ns"],
            "blocked_ns": {reason: ns for reason, ns in row["blocked_ns"].items() if ns},
            "syscalls": {name: (call["count"], call["ns"], call["errors"])
                         for name, call in row["syscalls"].items()}}


def only_span(spandiff, *args):
    row, = spandiff.json("spans", *args)["spans"]
    return figures(row)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_tells_the_same_story(spandiff, incident, form):
    folder = incident(FORMS[form](story()))
    assert only_span(spandiff, folder) == STORY
    events = spandiff.json("events", folder)["events"]
    assert [(int(e["time"]) - WALL_OFFSET, e["cpu"], e["tid"]) for e in events] == [
        event[:3] for event in story()]
    assert events[3]["fields"].startswith("futex ")


@pytest.mark.parametrize("form", ["perf-events", "trace-cmd"])
@pytest.mark.parametrize("declaration", [
    "char[] name", "__data_loc char[] u8[] name", "__data_loc char[] *name",
    "__data_loc char[] name[4]", "int VIF_PR_FMT", "unsigned STA_PR_FMT x", "LOCAL_PR_FMT x",
])
def test_a_malformed_field_does_not_cost_the_fields_after_it(
        spandiff, incident, monkeypatch, form, declaration):
    whole = files.description
    line = f"\tfield:{declaration};\toffset:8;\tsize:4;\tsigned:0;\n".encode()
    monkeypatch.setattr(files, "description",
                        lambda name: whole(name).replace(b";\n\n", b";\n\n" + line, 1))
    assert only_span(spandiff, incident(FORMS[form](story()))) == STORY


def test_one_recording_in_several_forms_counts_once(spandiff, incident):
    info = spandiff.json("info", incident(*(write(story()) for write in FORMS.values())))
    assert (info["events"], info["warnings"]) == (len(story()), [])


@pytest.mark.parametrize("saved", [
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.encode("utf-16"),
    lambda text: gzip.compress(text.encode("utf-8-sig")),
    lambda text: text.replace(" d..2. ", " ").encode(),
    lambda text: text.replace("-10      [", "-10   (   10) [").encode(),
    lambda text: text.split("\n", 2)[2].encode(),
], ids=["crlf", "cr", "utf-16", "bom and gzip", "no flags", "tgid", "no header"])
def test_ftrace_text_however_it_was_saved(spandiff, incident, saved):
    assert only_span(spandiff, incident(saved(files.ftrace_text(story())))) == STORY


def test_system_calls_printed_by_name(spandiff, incident):
    text = files.ftrace_text(story())
    for number, name in ((202, "futex"), (74, "fsync")):
        text = text.replace(f"sys_enter: NR {number} (0,", f"sys_{name}(a: 0,")
        text = text.replace(f"sys_exit: NR {number} = ", f"sys_{name} -> ")
    assert only_span(spandiff, incident(text.replace("-> -5", "-> 0xfffffffffffffffb"))) == STORY


def test_arm64_numbers_are_told_from_the_header_or_from_the_calls(spandiff, incident):
    events = story(futex=98, fsync=82)
    assert only_span(spandiff, incident(files.trace_dat_6(events, machine=b"aarch64"))) == STORY
    folder = incident(files.ftrace_text(events))
    assert only_span(spandiff, folder) == STORY
    forced = only_span(spandiff, folder, "--machine", "x86_64")
    assert set(forced["syscalls"]) == {"getrusage", "rename"}


@pytest.mark.skipif(not shutil.which("trace-cmd"), reason="trace-cmd is not installed")
def test_a_sample_that_trace_cmd_converted(spandiff, incident, tmp_path_factory):
    six = tmp_path_factory.mktemp("dat") / "six.dat"
    six.write_bytes(files.trace_dat_6(story()))
    folder = incident()
    subprocess.run(["trace-cmd", "convert", "-i", six, "-o", folder / "trace.dat", "--file-version",
                    "7", "--compression", "any"], check=True, capture_output=True)
    assert only_span(spandiff, folder) == STORY


def lossy_text(events, lost):
    (time_ns, count), = lost.items()
    before = files.ftrace_text([event for event in events if event[0] < time_ns])
    return before + f"CPU:0 [LOST {count} EVENTS]\n" + files.ftrace_text(events)[len(before):]


@pytest.mark.parametrize("write", [lossy_text, files.trace_dat_6, files.perf_pipe])
def test_lost_events_are_counted_and_their_time_is_unknown(spandiff, incident, write):
    events = [event for event in story() if not at(1600) < event[0] < at(201_700)]
    folder = incident(write(events, {at(201_700): 5}))
    assert spandiff.json("info", folder)["lost_events"] == 5
    states = only_span(spandiff, folder)["states_ns"]
    assert (states["unknown"], states["blocked"]) == (at(201_700) - at(1600), 1_000_000)


def test_the_clock_offset_can_be_given(spandiff, incident):
    folder = incident(files.ftrace_text([event for event in story() if event[3] != "print"]))
    assert "--clock-offset" in spandiff("info", folder).stderr
    assert only_span(spandiff, folder, "--clock-offset", "1700000000s") == STORY
    refused = spandiff("info", folder, "--clock-offset", "x", status=2)
    assert "--clock-offset takes" in refused.stderr


def test_atrace_slices_are_spans_with_states(spandiff):
    text = files.ftrace_text([
        switch(at(0), 0, 0, 0, 10), mark(at(10), 0, 10, "E"), mark(at(100), 0, 10, "B|10|frame"),
        mark(at(150), 0, 10, "C|10|queue|3"), mark(at(200), 0, 10, "B|10|draw|a"),
        switch(at(300), 0, 10, 0, 20), switch(at(700), 0, 20, 0, 10), mark(at(800), 0, 10, "E|10"),
        mark(at(900), 0, 10, "E")])
    result = spandiff.json("spans", "-", stdin=text.encode())
    assert [(s["service"], s["name"], s["self_ns"], s["states_ns"]["wait_cpu"])
            for s in result["spans"]] == [("web app", "frame", 200_000, 400_000),
                                          ("web app", "draw|a", 600_000, 400_000)]
    assert "1 slice that began before" in result["warnings"][0]


def test_listing_seeks_in_a_long_trace(spandiff, tmp_path):
    events = [(enter, leave)[i % 2](at(i), i // 2 % 2, 10 + i // 2 % 2, 0) for i in range(9000)]
    for form in ("ftrace", "trace-cmd six", "perf-events"):
        (tmp_path / "trace").write_bytes(FORMS[form](events))
        listed = spandiff.json("events", tmp_path / "trace", "--after", "+8ms")["events"]
        assert [int(e["time"]) % 10**9 for e in listed] == list(range(8_000_000, 9_000_000, 1000))


@pytest.mark.parametrize("data, status, message", [
    (files.ftrace_text(story())[:-60].encode(), 0, "line 22: the file ends within"),
    (files.ftrace_text(story()).encode() + b"oops\n", 0, "line 23: skipped 1 line"),
    (files.trace_dat_6(story())[:-4000], 0, "cut short"),
    (files.trace_dat_6(story())[:900], 2, "byte 900: the header is cut"),
    (files.trace_dat_7(story())[:900], 2, "byte 900: the file is cut short"),
    (files.perf_pipe(story())[:-30], 0, "cut or damaged"),
    (b"# tracer: nop\n#\n", 2, "has no kernel events"),
    (b'read(3, "", 1) = 0\nclose(3) = 0\n', 2, "strace -f -ttt -T"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_named(spandiff, tmp_path, data, status, message):
    (tmp_path / "broken").write_bytes(data)
    said = spandiff("info", tmp_path / "broken", status=status).stderr
    assert "broken" in said and message in said


def test_strace_gives_calls_and_no_states(spandiff):
    main, helper = spandiff.json("spans", DATA / "kernel" / "threads.strace")["spans"]
    assert (main["name"], main["duration_ns"], helper["parent_id"], helper["pid"]) == (
        "app", 10_000_000, main["span_id"], 100)
    assert main["states_ns"]["unknown"] == main["duration_ns"]
    assert figures(main)["syscalls"] == {
        "execve": (1, 200_000, 0), "openat": (1, 30_000, 1), "clone3": (1, 90_000, 0),
        "read": (1, 4_000_000, 0), "futex": (1, 20_000, 0), "exit_group": (1, 1_000_000, 0)}
    assert figures(helper)["syscalls"]["futex"] == (1, 6_000_000, 0)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_straces_own_standard_error(spandiff):
    traced = subprocess.run(["strace", "-f", "-ttt", "-T", "sh", "-c", "sleep 0.05; sleep 0.05; :"],
                            capture_output=True)
    if traced.returncode:
        pytest.skip("strace may not trace here")
    result = spandiff.json("spans", "-", stdin=traced.stderr)
    assert [row["name"] for row in result["spans"]] == ["sh", "sleep", "sleep"]
    assert all(row["syscalls"]["clock_nanosleep"]["ns"] >= 50e6 for row in result["spans"][1:])
    assert not [warning for warning in result["warnings"] if "skipped" in warning]


def test_without_packets_hosts_are_placed_by_their_calls(spandiff):
    ahead = 40_000_000
    text = span(at(0), at(1000), "near") + span(at(100) + ahead, at(700) + ahead, "far", 2, 1)
    info = spandiff.json("info", "-", stdin=text.encode())
    hosts = {host["name"]: host for host in info["hosts"]}
    assert hosts["far"]["method"] == "spans" and hosts["near"]["offset_ns"] == 0
    assert hosts["far"]["offset_ns"] == pytest.approx(ahead - 100_000, abs=2)
    assert hosts["far"]["bound_ns"] == pytest.approx(200_000, abs=1000)


def test_a_thread_that_a_span_woke_is_listed_with_its_states(spandiff, tmp_path):
    (tmp_path / "spans").write_text(span(at(1000), at(1600), tid=11))
    (tmp_path / "trace").write_text(files.ftrace_text(story()))
    row, = spandiff.json("spans", tmp_path, "--attributes")["spans"]
    helper, = row["helpers"]
    assert (helper["thread"], helper["tid"]) == ("web app", 10)
    assert {state: ns for state, ns in helper["states_ns"].items() if ns} == {
        "blocked": 210_000, "wait_cpu": 300_000, "syscall": 10_000, "user": 80_000}


# A read from 0 to 50 ms and a sleep from 60 to 160; the process exits at 200.
@pytest.mark.parametrize("stamps, run_ms, start_s, warning", [
    ("1700000000.000 1700000000.060 1700000000.200", 200, 1_700_000_000, None),
    ("______0.000000 ______0.060000 ______0.140000", 200, 0, None),
    ("______0.500000 ______0.060000 ______0.140000", 200, 0.5, None),
    ("12.000000 12.060000 12.200000", 200, 12, None),
    ("23:59:59.900000 23:59:59.960000 00:00:00.100000", 200, 86_399.9, "no date"),
    ("00:00:07 00:00:07 00:00:07", 150, 7, "whole seconds"),
    ("1700000000 1700000000 1700000000", 150, 1_700_000_000, "whole seconds")])
@pytest.mark.parametrize("tid", ["", "811   ", "[pid   811] "])
def test_straces_clocks(spandiff, tid, stamps, run_ms, start_s, warning):
    lines = ['read(3, "x", 1) = 1 <0.050000>', "nanosleep({}, NULL) = 0 <0.100000>",
             "+++ exited with 0 +++"]
    text = "".join(f"{tid}{stamp.replace('_', ' ')} {line}\n"
                   for stamp, line in zip(stamps.split(), lines))
    result = spandiff.json("spans", "-", stdin=text.encode())
    run, = result["spans"]
    assert (run["duration_ns"], int(run["start"])) == (run_ms * 10**6, round(start_s * 1e3) * 10**6)
    assert run["syscalls"]["nanosleep"]["ns"] == 100_000_000
    about_times = [said for said in result["warnings"] if "its times" in said]
    assert [warning in said for said in about_times] == ([True] if warning else [])


@pytest.mark.parametrize("flags, reason", [
    ("d.h2.", "other"), ("d..h2..", "other"), ("dNLs3..", "other"), ("d...2..", "lock")])
def test_a_wake_up_in_an_interrupt_is_not_the_running_threads(spandiff, flags, reason):
    events = [files.switch(at(0), 0, 0, 0, 10), files.switch(at(1), 1, 0, 0, 11),
              files.switch(at(10), 0, 10, 1, 0), files.enter(at(20), 1, 11, 202),
              files.wake(at(30), 1, 11, 10), files.switch(at(40), 0, 0, 0, 10)]
    text = files.ftrace_text(events).replace("d..2.", flags).encode()
    spans = spandiff.json("spans", "-", "--machine", "x86_64", stdin=text)["spans"]
    waiter, = [span for span in spans if span["tid"] == 10]
    assert waiter["blocked_ns"][reason] == 20_000

"""The decoder, on traces that are written here so that their content is known."""
import json
import random
import struct

import pytest
from ctf_layouts import random_trace
from ctf_writer import EPOCH_NS, JAEGER, KERNEL, THREAD, Trace

TICK = {"app:tick": {"n": "I"}}


def ticks(times):
    return [(time, "app:tick", n) for n, time in enumerate(times)]


def times_of(spandiff, *args):
    return [int(e["time"]) - EPOCH_NS for e in spandiff.json("events", *args)["events"]]


def fields_of(spandiff, *args):
    return [event["fields"] for event in spandiff.json("events", *args)["events"]]


@pytest.mark.parametrize("seed", range(12))
def test_random_layouts(spandiff, tmp_path, seed):
    metadata, stream, texts = random_trace(random.Random(seed), seed % 2, kinds=12, events=60)
    (tmp_path / "stream").write_bytes(stream)
    for version in (1, 2):
        (tmp_path / "metadata").write_text(metadata[version])
        assert fields_of(spandiff, tmp_path, "--ctf-decoder", "own") == texts
        assert spandiff.json("info", tmp_path)["events"] == len(texts)  # skipping the fields


def test_the_types_that_only_ctf_2_has(spandiff, tmp_path):
    members = {
        "on": {"type": "fixed-length-boolean", "length": 8, "byte-order": "little-endian"},
        "maybe": {"type": "optional", "field-class": {"type": "variable-length-signed-integer"},
                  "selector-field-location": {"origin": "event-record-payload", "path": ["on"]}},
        "wide": {"type": "null-terminated-string", "encoding": "utf-16le"},
        "real": {"type": "fixed-length-floating-point-number", "length": 32,
                 "byte-order": "big-endian"}}
    fragments = [{"type": "preamble", "version": 2}, {
        "type": "event-record-class", "name": "e", "payload-field-class": {
            "type": "structure",
            "member-classes": [{"name": n, "field-class": f} for n, f in members.items()]}}]
    (tmp_path / "metadata").write_text("".join("\x1e" + json.dumps(f) for f in fragments))
    rest = "é😀\0".encode("utf-16le") + struct.pack(">f", 1.5)
    (tmp_path / "stream").write_bytes(b"\1\xe4\x7e" + rest + b"\0" + rest)
    assert fields_of(spandiff, tmp_path) == ['on=1 maybe=-156 wide="é😀" real=1.5',
                                             'on=0 maybe={} wide="é😀" real=1.5']


def write_request(folder, **style):
    """A span of 1,000 ns: 300 in read, 200 of them asleep and 50 waiting for the CPU."""
    Trace(folder / "kernel", KERNEL, domain="kernel", **style).add([
        (0, "sched_switch", "swapper", 0, 20, 0, "app", 7, 20),
        (1100, "syscall_entry_read", 3, 10),
        (1130, "sched_switch", "app", 7, 20, 1, "swapper", 0, 20),
        (1330, "sched_wakeup", "app", 7, 20, 0),
        (1380, "sched_switch", "swapper", 0, 20, 0, "app", 7, 20),
        (1400, "syscall_exit_read", -11, 0),
        (1500, "syscall_entry_read", 3, 10), (1500, "syscall_exit_read", -11, 0),
        (3000, "sched_switch", "app", 7, 20, 1, "swapper", 0, 20)])
    return [(1000, "jaeger_ust:start_span", 0, 5, 6, 0, "get"),
            (2000, "jaeger_ust:end_span", 0, 5, 6)]


@pytest.mark.parametrize("style", [{}, {"version": 2}, {"order": ">"},
                                   {"version": 2, "order": ">"}])
@pytest.mark.parametrize("thread", [(7, 7, "app"), ()], ids=["context", "by schedule"])
def test_states_of_a_span(spandiff, tmp_path, style, thread):
    events = write_request(tmp_path, **style)
    Trace(tmp_path / "ust", JAEGER, THREAD if thread else None, **style).add(
        [(*event[:2], *thread, *event[2:]) for event in events])
    span, = spandiff.json("spans", tmp_path)["spans"]
    assert (span["name"], span["tid"], int(span["start"])) == ("get", 7, EPOCH_NS + 1000)
    assert {state: ns for state, ns in span["states_ns"].items() if ns} == {
        "user": 700, "syscall": 50, "blocked": 200, "wait_cpu": 50}
    assert [span["syscalls"]["read"][key] for key in ("count", "ns", "errors")] == [2, 300, 2]


def test_numbered_system_calls_get_names(spandiff, tmp_path):
    events = {"sched:sched_switch": {"prev_comm": "string", "prev_pid": "i", "prev_state": "q",
                                     "next_comm": "string", "next_pid": "i"},
              "raw_syscalls:sys_enter": {"id": "q"}, "raw_syscalls:sys_exit": {"ret": "q"}}
    Trace(tmp_path, events, domain="kernel", machine="x86_64").add([
        (0, "sched:sched_switch", "swapper", 0, 0, "app", 7), (10, "raw_syscalls:sys_enter", 74),
        (40, "raw_syscalls:sys_exit", 0), (50, "sched:sched_switch", "app", 7, 1, "swapper", 0)])
    span, = spandiff.json("spans", tmp_path)["spans"]
    assert span["syscalls"]["fsync"]["ns"] == 30


def test_short_timestamps_wrap(spandiff, tmp_path):
    times = [2**32 - 5, 2**32 + 5, 2**33 + 1, 2**40]
    Trace(tmp_path, TICK).add(ticks(times))
    assert times_of(spandiff, tmp_path) == times


def test_time_that_steps_back_is_kept_and_reported(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks([1000, 5000, 3000, 6000]))
    assert times_of(spandiff, tmp_path) == [1000, 5000, 5000, 6000]
    assert "time steps back by up to 2.00 µs at 1 event" in spandiff("info", tmp_path).stderr


def test_rotated_chunks_are_one_trace(spandiff, tmp_path):
    Trace(tmp_path / "archives" / "b" / "ust", JAEGER, THREAD, uuid=9).add(
        [(10, "jaeger_ust:start_span", 1, 1, "app", 0, 1, 1, 0, "get")])
    later = Trace(tmp_path / "archives" / "a" / "ust", {**JAEGER, **TICK}, THREAD, uuid=9)
    later.sequences[0] = 1
    later.add([(20, "app:tick", 1, 1, "app", 0), (50, "jaeger_ust:end_span", 1, 1, "app", 0, 1, 1)])
    report = spandiff.json("spans", tmp_path)
    assert [span["duration_ns"] for span in report["spans"]] == [40] and not report["warnings"]


@pytest.mark.parametrize("discarded, skipped", [(4, 0), (0, 1)])
def test_time_across_a_loss_is_unknown(spandiff, tmp_path, discarded, skipped):
    kernel = Trace(tmp_path / "kernel", KERNEL, domain="kernel")
    switch = ("sched_switch", "swapper", 0, 20, 0, "app", 7, 20)
    kernel.add([(0, *switch), (1200, "sched_switch", "app", 7, 20, 0, "swapper", 0, 20),
                (1200, *switch)],
               discarded=discarded)
    kernel.sequences[0] += skipped
    kernel.add([(1700, *switch), (3000, "syscall_entry_read", 0, 0)], discarded=discarded)
    Trace(tmp_path / "ust", JAEGER, THREAD).add([
        (1000, "jaeger_ust:start_span", 7, 7, "app", 0, 1, 1, 0, "get"),
        (2000, "jaeger_ust:end_span", 7, 7, "app", 0, 1, 1)])
    report = spandiff.json("spans", tmp_path)
    states = report["spans"][0]["states_ns"]
    assert (states["unknown"], states["user"]) == (500, 500) and report["warnings"]
    assert spandiff.json("info", tmp_path)["lost_events"] == discarded


def test_an_event_larger_than_the_window(spandiff, tmp_path):
    texts = ["a", "b" * 700000, "c"]
    Trace(tmp_path, {"app:say": {"text": "string"}}).add([(1, "app:say", t) for t in texts])
    assert fields_of(spandiff, tmp_path) == [f'text="{text}"' for text in texts]


def test_what_precedes_a_cut_is_kept(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks(range(10)))
    stream = tmp_path / "channel_0"
    stream.write_bytes(stream.read_bytes()[:-13])
    assert times_of(spandiff, tmp_path) == list(range(8))
    assert "channel_0: byte 155: the file is cut short" in spandiff("info", tmp_path).stderr


def test_damage_costs_only_its_packet(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks([1, 2, 3])).add(ticks([4, 5]))
    data = bytearray((tmp_path / "channel_0").read_bytes())
    data[78] = 99  # the second event's id
    (tmp_path / "channel_0").write_bytes(data)
    assert times_of(spandiff, tmp_path) == [1, 4, 5]
    assert "byte 78: an event has an id that the metadata" in spandiff("info", tmp_path).stderr


@pytest.mark.parametrize("version, old, new, message", [
    (1, "t_I _n;", "t_X _n;", 'line 18: the type "t_X" is not declared'),
    (1, "t_I _n;", "t_I _n[gone];", '"n" depends on "gone"'),
    (2, '"event-record-class",', '"event-record-class"', "line 6: "),
    (2, '"version": 2', '"version": 2, "extensions": {"x": {}}', "line 1: the trace needs")])
def test_broken_metadata_is_refused(spandiff, tmp_path, version, old, new, message):
    Trace(tmp_path, TICK, version=version).add(ticks([1]))
    (tmp_path / "metadata").write_text((tmp_path / "metadata").read_text().replace(old, new))
    assert f"metadata: {message}" in spandiff("info", tmp_path, status=2).stderr


def test_a_trace_of_garbage_is_refused(spandiff, tmp_path):
    Trace(tmp_path, TICK)
    (tmp_path / "channel_0").write_bytes(bytes(200))
    assert "channel_0: byte 0: no CTF packet" in spandiff("info", tmp_path, status=2).stderr


def test_the_library_reads_what_our_parser_refuses(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks([1, 2]))
    with (tmp_path / "metadata").open("a") as metadata:
        metadata.write("typealias integer { size = 8; align = 8192; } := far;\n")
    assert "alignment" in spandiff("info", tmp_path, "--ctf-decoder", "own", status=2).stderr
    assert times_of(spandiff, tmp_path) == [1, 2]


def test_a_clock_beyond_any_date_counts_from_zero(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks([1, 2]))
    metadata = tmp_path / "metadata"
    metadata.write_text(metadata.read_text().replace("offset =", "offset_s ="))
    report = spandiff.json("events", tmp_path)
    assert [e["time"] for e in report["events"]] == ["1", "2"]
    assert "no date" in report["warnings"][0]


def test_a_file_of_a_trace_stands_for_the_trace(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks([1])).add(ticks([2]), cpu=1)
    assert times_of(spandiff, tmp_path / "metadata") == [1, 2]
    assert times_of(spandiff, *tmp_path.iterdir()) == [1, 2]


def test_other_files_in_its_folder_are_read_as_what_they_are(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks([1]))
    (tmp_path / "spans.json").write_text(
        '[{"traceId": "a", "id": "b", "name": "get", "timestamp": 1700000000000000,"duration": 5}]')
    info = spandiff.json("info", tmp_path)
    assert (info["events"], info["spans"], info["warnings"]) == (1, 1, [])


def test_events_that_are_no_spans_get_a_hint(spandiff, tmp_path):
    Trace(tmp_path, TICK).add(ticks([1]))
    assert "pair them with --span-begin" in spandiff("spans", tmp_path).stderr


def test_a_copy_counts_once_unless_its_clock_differs(spandiff, tmp_path):
    for name in "abc":
        Trace(tmp_path / name, TICK, uuid=9).add(ticks([1]))
    moved = tmp_path / "c" / "metadata"
    moved.write_text(moved.read_text().replace(str(EPOCH_NS), str(EPOCH_NS + 50)))
    assert times_of(spandiff, tmp_path) == [1, 51]

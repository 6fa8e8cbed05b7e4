"""Large, deep and wide inputs; threads; and running short of memory."""
import collections
import ctypes.util
import gzip
import itertools
import json
import os
import resource
import subprocess

import pytest

from conftest import ROOT, SANITIZED
from span_files import (EPOCH_NS, FORMS, dump, grouped, jaeger, otlp_lines, otlp_protobuf, requests,
                        rows, rows_read, table, zipkin)
from test_saved_files import tar, zipped

unsanitized = pytest.mark.skipif(SANITIZED, reason="a sanitizer has its own allocator")
SPANS = requests(600)


def capped(mib):
    return {} if SANITIZED else {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (mib << 20, mib << 20))}


@pytest.mark.parametrize("shape", ["deep", "wide"])
def test_a_request_of_100000_spans(spandiff, tmp_path, shape):
    count, path = 100_000, tmp_path / "spans.csv"
    with path.open("w") as out:
        out.write(f"trace_id,span_id,parent_id,name,start_ns,duration_ns\n1,1,,a,0,{4 * count}\n")
        for i in range(1, count + 1):
            parent, length = (i, 4 * count - 2 * i) if shape == "deep" else (1, 1)
            out.write(f"1,{i + 1:x},{parent:x},a,{i},{length}\n")
    text = spandiff("diff", path, path, "--format", "csv", **capped(2048)).stdout
    assert text.count("\n") == (count + 2 if shape == "deep" else 3)
    critical = spandiff("spans", path, "--format", "csv").stdout.splitlines()
    column = critical[0].split(",").index("critical_ns")
    assert sum(int(line.split(",")[column]) for line in critical[1:]) == 4 * count


def test_a_request_that_stands_for_many_takes_no_more_memory(spandiff, tmp_path):
    path = tmp_path / "spans.csv"
    names = itertools.islice(itertools.product("ghjkmnpqrstvwxz", repeat=4), 5000)
    with path.open("w") as out:
        out.write("trace_id,span_id,parent_id,name,start_ns,duration_ns,spandiff.weight\n")
        out.write("1,1,,a,0,90000,100000\n")
        for i, name in enumerate(names, 2):
            out.write(f"1,{i:x},1,{''.join(name)},{10 * i},5,\n")
        for i in range(2, 20_001):
            out.write(f"{i:x},1,,a,{1000 * i},500,1\n")
    assert "20,000 requests against 20,000" in spandiff("why", path, path, **capped(1024)).stdout


def repeated(start, filler, mib):
    return gzip.compress(start) + gzip.compress(filler * ((1 << 20) // len(filler))) * mib


def nested(pack, times):
    content = jaeger(SPANS[:6])
    for _ in range(times):
        content = pack(content)
    return content


OPENING = b'{"data":[{"traceID":"1","spans":[{"spanID":"1","operationName":'


@pytest.mark.parametrize("make, said", [
    (lambda: repeated(OPENING, b"[", 4096), "limit of 10,000 levels"),
    (lambda: repeated(OPENING + b'"a"}]},', b"[", 4096), "limit of 32 lists"),
    (lambda: repeated(OPENING + b'"', b"x", 4096), "limit of 64 MiB"),
    (lambda: repeated(table(SPANS[:6]) + b'"', b"x\n", 4096), "limit of 64 MiB"),
    (lambda: repeated(table(SPANS[:6]), b",", 4096), "limit"),
    (lambda: repeated(b"", b"\0", 4096), "binary data"),
    (lambda: repeated(otlp_protobuf(SPANS[:6]) + b"\x0a\xff\xff\xff\xff\x0f", b"\0", 4096),
     "limit of 1 GiB"),
    (lambda: repeated(OPENING + b'"a","other":"', b"x", 4096), "500 times its size"),
    (lambda: nested(gzip.compress, 20), "compressed more than 7 times"),
    (lambda: nested(lambda content: zipped({"in": content}), 20), "nested more than 8"),
    (lambda: OPENING + b'"a","startTime":1e30}]}]}', "out of range"),
], ids=["depth", "lists", "string", "quote", "columns", "zeros", "message", "bomb",
        "gzip", "zip", "time"])
def test_input_past_a_limit_is_refused(spandiff, tmp_path, make, said):
    (tmp_path / "input").write_bytes(make())
    done = spandiff("info", tmp_path / "input", status=2, **capped(2048))
    assert "input" in done.stderr and said in done.stderr


@unsanitized
def test_each_allocation_may_fail(spandiff, tmp_path):
    shim, source = tmp_path / "shim.so", ROOT / "tests" / "tools" / "fail_allocations.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", shim], check=True)
    forms = ["jaeger", "otlp", "otlp-protobuf", "zipkin, v1", "chrome", "table, clickhouse"]
    (tmp_path / "a").mkdir()
    for seed, form in enumerate(forms):
        (tmp_path / "a" / form).write_bytes(FORMS[form](requests(1, seed, width=1)))
    (tmp_path / "b").write_bytes(gzip.compress(tar({"in": zipped({"x": jaeger(SPANS[:6])})})))
    (tmp_path / "scratch").mkdir()
    # Loaded beforehand, since the system's loader ends a program whose allocations fail.
    preload = f"{shim} {ctypes.util.find_library('archive')}"
    statuses = spandiff("diff", "a", "b", "--format", "json", "--jobs", 1, cwd=tmp_path,
                        env={"LD_PRELOAD": preload, "TMPDIR": "scratch"}).stdout.split()
    whole = json.loads((tmp_path / f"{len(statuses)}.out").read_text())
    assert len(statuses) > 300
    for run, status in enumerate(statuses, 1):
        out, err = ((tmp_path / f"{run}.{kind}").read_text() for kind in ("out", "err"))
        code = os.waitstatus_to_exitcode(int(status))
        if code:
            assert code == 2 and "memory" in err, (run, code, err)
        else:
            assert json.loads(out) == whole, run
    assert not list((tmp_path / "scratch").iterdir())


def slices(spans):
    return dump([{"ph": phase, "name": s.name, "pid": s.service, "tid": s.id % 50, "ts": ns // 1000}
                 for s in spans for phase, ns in (("B", s.start), ("E", s.start + s.duration))])


def large(write, copies):
    """Several MiB, which are read in parts. The copies are counted as duplicates."""
    content = write(SPANS)
    if content.endswith(b"\n"):
        return content * copies
    first, last = content.index(b"[") + 1, content.rindex(b"]")
    return content[:first] + b",".join([content[first:last]] * copies) + content[last:]


def outcomes(spandiff, *args, status=0):
    runs = [spandiff(*args, "--jobs", jobs, status=status) for jobs in (1, 4)]
    return [(done.stdout, done.stderr) for done in runs]


@pytest.mark.parametrize("write", [slices, *(FORMS[form] for form in [
    "jaeger", "jaeger, indented", "otlp", "otlp, lines", "zipkin, query", "chrome"])])
def test_threads_change_nothing_in_a_large_file(spandiff, tmp_path, write):
    copies = (7 << 20) // len(write(SPANS))
    (tmp_path / "large").write_bytes(large(write, copies))
    one, many = outcomes(spandiff, "spans", tmp_path / "large", "--format", "csv")
    assert one == many
    assert write is slices or f"{(copies - 1) * len(SPANS):,} duplicate" in one[1]


@pytest.mark.parametrize("fault, status", [(b'"duration":x', 2), (b'}]}{"', 2), (None, 0)])
def test_threads_change_no_message(spandiff, tmp_path, fault, status):
    content = large(FORMS["jaeger, indented"], 4)
    place = content.index(b'"duration"', len(content) * 4 // 5)
    (tmp_path / "large").write_bytes(content[:place] + (fault + content[place:] if fault else b""))
    one, many = outcomes(spandiff, "info", tmp_path / "large", status=status)
    line = content[:place].count(b"\n") + 1
    assert one == many and f"line {line}," in one[1]


@pytest.mark.parametrize("ending, status", [(b"", 0), (b"{,", 0), (b'{"a"}', 2)])
def test_threads_change_nothing_in_two_compressed_files(spandiff, tmp_path, ending, status):
    for name, seed in (("a", 1), ("b", 2)):
        (tmp_path / name).write_bytes(gzip.compress(otlp_lines(requests(50, seed)) + ending, 1))
    one, many = outcomes(spandiff, "diff", tmp_path / "a", tmp_path / "b", status=status)
    assert one == many and bool(one[0]) == (not status) and bool(one[1]) == bool(ending)


def test_threads_change_nothing_in_a_folder(spandiff, tmp_path):
    for number, family in enumerate(grouped(SPANS, lambda s: s.trace).values()):
        content = [jaeger, zipkin, table][number % 3](family)
        (tmp_path / str(number)).write_bytes(content[:-1] if number % 99 == 0 else content)
    (tmp_path / "again.gz").write_bytes(gzip.compress(otlp_lines(SPANS), 1))
    one, many = outcomes(spandiff, "spans", tmp_path, "--format", "json")
    assert one == many and rows_read(json.loads(one[0])) == rows(SPANS)


@pytest.mark.parametrize("form", ["jaeger", "otlp, lines", "otlp-protobuf", "chrome", "table"])
def test_past_max_memory_whole_requests_are_sampled(spandiff, form):
    report = spandiff.json("spans", "-", "--max-memory", "1M", stdin=FORMS[form](SPANS))
    kept = collections.Counter(row[0] for row in rows_read(report))
    assert rows_read(report) == rows(span for span in SPANS if span.trace in kept)
    share = int(report["warnings"][0].split("sampled 1 request in ")[1].split(",")[0])
    assert share > 1 and 0.6 < len(kept) * share / 600 < 1.4


@unsanitized
def test_under_a_cap_it_samples_rather_than_dies(spandiff, tmp_path):
    block = "".join(f"@{i:x},1,,a,{EPOCH_NS},5\n" for i in range(1 << 16, 2 << 16))
    with (tmp_path / "many.csv").open("w") as out:
        out.write("trace_id,span_id,parent_id,name,start_ns,duration_ns\n")
        out.writelines(block.replace("@", f"{copy:x}") for copy in range(1, 17))
    done = spandiff("info", tmp_path / "many.csv", "--jobs", 1, **capped(256))
    assert "sampled 1 request in" in done.stderr


def named_apart(path, count, name_of):
    rows = (f"{n + 1:x},1,,{name_of(n)},{EPOCH_NS + n},{1000 + n % 97}\n" for n in range(count))
    path.write_text("trace_id,span_id,parent_id,name,start_ns,duration_ns\n" + "".join(rows))
    return path


@unsanitized
@pytest.mark.parametrize("command", ["diff", "why"])
def test_a_call_tree_too_large_for_the_cap_is_sampled(spandiff, tmp_path, command):
    """The spans alone would fit. Ids are folded, so they make no nodes, and nothing is left out."""
    letters = str.maketrans("0123456789", "ghijklmnop")
    words = named_apart(tmp_path / "words.csv", 150_000, lambda n: str(n).translate(letters))
    ids = named_apart(tmp_path / "ids.csv", 150_000, lambda n: f"GET /user/{n}")
    assert "sampled 1 request in" in spandiff(command, words, words, **capped(200)).stderr
    assert "sampled" not in spandiff(command, ids, ids, **capped(200)).stderr

"""Span files as people save, pack and mistake them."""
import bz2
import gzip
import io
import json
import lzma
import os
import signal
import subprocess
import tarfile
import time
import zipfile

import pytest

from conftest import ENVIRONMENT, PROGRAM
from span_files import (FORMS, grouped, jaeger, otlp_lines, requests, rows, rows_read, table,
                        zipkin)

SPANS = requests(6)
JAEGER = jaeger(SPANS)


def zstd(content):
    return subprocess.run(["zstd", "-q"], input=content, stdout=subprocess.PIPE, check=True).stdout


def tar(members, form=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
            else:
                entry.type, entry.linkname = tarfile.SYMTYPE, str(content)
                archive.addfile(entry)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def in_halves(pack):
    return lambda content: pack(content[:500]) + pack(content[500:])


PACKINGS = {
    "gzip": gzip.compress, "zstd": zstd, "xz": lzma.compress, "bzip2": bz2.compress,
    "gzip and more": lambda content: gzip.compress(content) + b"done\n",
    "gzip members": in_halves(gzip.compress), "zstd frames": in_halves(zstd),
    "xz streams": in_halves(lzma.compress), "bzip2 streams": in_halves(bz2.compress),
    "tar": lambda content: tar({"a/b": content, "README": b"Taken on Monday.\n"}),
    "zip": lambda content: zipped({"ä/t.json": content, "__MACOSX/._t.json": b"\0\5\x16\7"}),
    "nested": lambda content: zstd(tar({"x.zip": zipped({"y": lzma.compress(gzip.compress(
        tar({"z.gz": gzip.compress(content)}, tarfile.GNU_FORMAT)))})})),
    "gzip of UTF-16": lambda content: gzip.compress(content.decode().encode("utf-16")),
}
ENCODINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian, unmarked": lambda text: text.encode("utf-16-be"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="export.txt"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name
    return save


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.mark.parametrize("packing", PACKINGS)
def test_packed_files_read_like_plain_ones(spandiff, saved, scratch, packing):
    content, env = PACKINGS[packing](JAEGER), {"TMPDIR": str(scratch)}
    assert rows_read(spandiff.json("spans", saved(content), env=env)) == rows(SPANS)
    assert rows_read(spandiff.json("spans", "-", stdin=content, env=env)) == rows(SPANS)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("form", ["jaeger, indented", "otlp, lines", "table"])
def test_encodings_read_alike(spandiff, saved, form, encoding):
    report = spandiff.json("spans", saved(ENCODINGS[encoding](FORMS[form](SPANS).decode())))
    assert (rows_read(report), report["warnings"]) == (rows(SPANS), [])


def by_docker(content):
    """As its json-file driver keeps output. A long line takes several records."""
    parts = [line[at:at + 500] for line in content.decode().splitlines(keepends=True)
             for at in range(0, len(line), 500)]
    return "".join(f'{{"log":{json.dumps(part)},"stream":"stdout","time":"2024-05-01T10:00:00Z"}}\n'
                   for part in parts).encode()


def with_prefix(prefix, content):
    return b"".join(prefix + line for line in content.splitlines(keepends=True))


@pytest.mark.parametrize("content", [
    jaeger(SPANS[:12]) + jaeger(SPANS[12:]),
    b"\xef\xbb\xbf" + zipkin(SPANS[:12]) + b"\r\n\xef\xbb\xbf" + zipkin(SPANS[12:]),
    b"[me@box ~]$ curl -s 'localhost:16686/api/traces?tags={}'\n" + JAEGER + b"[me@box ~]$ \n",
    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n" + JAEGER,
    b"```json\n" + FORMS["json-table"](SPANS) + b"```\n",
    with_prefix(b"2024-05-01T10:00:00.123Z [INFO] exporter: ", otlp_lines(SPANS)),
    with_prefix(b"2024-05-01T10:00:00.123456789Z stdout F ", otlp_lines(SPANS)),
    with_prefix(b"shop-1  | ", b"Listening on port 80\n" + FORMS["otel-console, python"](SPANS)),
    with_prefix(b"2024-05-01T10:00:00.123456789Z ", FORMS["otel-console, go"](SPANS)),
    b"Spans of Monday\n\n" + table(SPANS, ";").replace(b"\n", b"\n;;;\n").replace(b"_id", b" ID"),
    table(SPANS[:12]) + table(SPANS[12:]),
    table(SPANS, "|").replace(b"\n", b"\n---+---\n", 1),
    b"2024-05-01T10:00:00Z INFO starting a worker\n" * 3000 + FORMS["otel-console, go"](SPANS),
    b'{"otherData":"' + b"x" * 100_000 + b'",' + FORMS["chrome"](SPANS)[1:],
    by_docker(b"Listening on port 80\n" + FORMS["otel-console, python"](SPANS)),
    by_docker(otlp_lines(SPANS)),
], ids=["back to back", "joined with marks", "prompt", "headers", "fence", "log", "container log",
        "compose log", "log with times", "title and empty rows", "joined tables",
        "a rule", "a long log first", "long metadata first", "docker", "docker, cut lines"])
def test_other_text_around_the_spans_is_passed_over(spandiff, saved, content):
    assert rows_read(spandiff.json("spans", saved(content))) == rows(SPANS)
    assert spandiff.json("info", saved(content))["spans"] == len(SPANS)


def test_a_folder_skips_and_counts_what_is_no_trace(spandiff, saved, tmp_path):
    for number, family in enumerate(grouped(SPANS, lambda s: s.trace).values()):
        saved([jaeger, zipkin, table][number % 3](family), f"{number}.json")
    others = [b"<html><body>report</body></html>", b"\x80\4\x95\0\0", b"", b'{"name": "app"}',
              b"The columns are:\n" + table([]) + b"Times are in microseconds.\n"]
    for number, content in enumerate(others):
        saved(content, f"other{number}.json")
    (tmp_path / "loop").symlink_to(tmp_path)
    info = spandiff.json("info", tmp_path)
    assert (info["spans"], info["files"], info["skipped_files"]) == (len(SPANS), 6, len(others))


@pytest.mark.parametrize("command", ["info", "diff"])
@pytest.mark.parametrize("content, said", [
    (b"<!DOCTYPE html>\n<html><head><title>Sign in</title></head></html>", 'HTML page ("Sign in")'),
    (b'<a href="/login">Found</a>.\n', "HTML page"),
    (b'{"data":null,"total":0,"errors":[{"code":404,"msg":"trace not found"}]}', "trace not found"),
    (b'{"error":{"httpCode":404,"message":"No traces found"}}', "error answer"),
    (b'{"message":"Unauthorized","statusCode":401,"traceID":""}\n', '"Unauthorized"'),
    (b'{"error":{"root_cause":[{"reason":"no such index"}]},"status":404}', "no such index"),
    (b'<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', '"AccessDenied"'),
    (b"HTTP/1.1 503 Service Unavailable\r\nServer: envoy\r\n\r\n", "error answer"),
    (b"Code: 60. DB::Exception: Unknown table otel_traces. (UNKNOWN_TABLE)\n", "error answer"),
    (b"404 page not found\n", "error answer"),
    (b'{"traces":[{"traceID":"2f3e","rootServiceName":"shop","durationMs":5}]}', "search results"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "git lfs pull"),
    (b" \n", "is empty"),
    (b"[]\n", "no spans"),
    (bytes(range(256)), "binary data"),
])
def test_what_is_no_trace_is_called_what_it_is(spandiff, saved, command, content, said):
    done = spandiff(command, saved(content, "trace.json"), status=2)
    assert "trace.json: " in done.stderr and said in done.stderr


@pytest.mark.parametrize("content", [b'{"data":[],"total":0,"errors":null}', b'{"batches":[]}',
                                     b'{"resourceSpans":[]}', b'{"traceEvents":[]}', table([])])
def test_an_empty_export_is_said_to_be_so(spandiff, saved, content):
    assert "holds no spans" in spandiff("info", saved(content)).stderr


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress,
                                  lambda content: tar({"spans": content})])
def test_a_cut_download_keeps_its_start(spandiff, saved, pack):
    content = pack(otlp_lines(requests(800)))
    info = spandiff.json("info", saved(content[:len(content) * 3 // 4]))
    assert 2400 < info["spans"] < 4800 and "cut short" in " ".join(info["warnings"])


def test_damage_within_gzip_is_refused(spandiff, saved):
    content = bytearray(gzip.compress(otlp_lines(requests(800)), 1))
    content[-6] ^= 1  # the checksum
    assert "gzip data is damaged" in spandiff("info", saved(content), status=2).stderr


@pytest.mark.parametrize("pack", [tar, zipped])
def test_an_archive_writes_only_in_its_folder(spandiff, saved, scratch, tmp_path, pack):
    members = {"../../../up": JAEGER, str(tmp_path / "absolute"): JAEGER}
    if pack is tar:
        members.update({"link": tmp_path, "link/through": JAEGER})
    done = spandiff("info", saved(pack(members)), env={"TMPDIR": str(scratch)})
    assert "skipped the member ../../../up" in done.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["export.txt", "scratch"]


def test_members_with_one_name_are_all_read(spandiff, saved):
    content = tar({"spans.json": jaeger(SPANS[:12])}) + tar({"spans.json": jaeger(SPANS[12:])})
    assert rows_read(spandiff.json("spans", saved(content))) == rows(SPANS)


@pytest.mark.parametrize("room, said", [(lambda free: 300 << 30, "limit of 256 GiB"),
                                        (lambda free: free + (1 << 30), "no room to unpack")])
def test_room_is_checked_before_unpacking(spandiff, saved, scratch, room, said):
    space, entry = os.statvfs(scratch), tarfile.TarInfo("large")
    entry.size = room(space.f_bavail * space.f_frsize)
    done = spandiff("info", saved(entry.tobuf(tarfile.GNU_FORMAT) + bytes(4096)), status=2,
                    env={"TMPDIR": str(scratch)})
    assert (said if entry.size <= 256 << 30 else "limit of 256 GiB") in done.stderr
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_load_and_removes_the_folder(scratch, stop):
    with subprocess.Popen([PROGRAM, "info", "-"], stdin=subprocess.PIPE,
                          env={**ENVIRONMENT, "TMPDIR": str(scratch)},
                          preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as process:
        process.stdin.write(tar({"in/first": JAEGER, "second": bytes(1 << 20)})[:1 << 19])
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not list(scratch.rglob("second")):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait(60) == -stop
    assert not list(scratch.iterdir())

"""The manifest, through a kept recording of version 1. tests/vm made it with ftrace: the service
ran in a pid namespace, with a quota of 2% of a CPU."""
import json
import subprocess

import pytest

from conftest import DATA

KEPT = DATA / "record" / "limited-v1.tar.zst"


@pytest.fixture
def changed(tmp_path):
    """changed(KEY=VALUE) unpacks the recording with those members in its manifest."""
    def unpack(**members):
        subprocess.run(["tar", "-xf", KEPT, "-C", tmp_path], check=True)
        path = tmp_path / "manifest.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), **members}))
        return tmp_path

    return unpack


def running_share(spandiff, recording):
    """Of the spans, all of which compute, those that the kernel's events show running."""
    spans = spandiff.json("spans", recording)["spans"]
    return sum(bool((span["states_ns"] or {}).get("user")) for span in spans) / len(spans)


def test_threads_are_found_through_their_pid_namespace(spandiff, changed):
    assert running_share(spandiff, KEPT) == 1
    assert running_share(spandiff, changed(threads=[])) < 0.1


def test_why_tells_a_cpu_limit_from_a_rival(spandiff, changed):
    assert "throttled" in spandiff("why", KEPT).stdout
    neighbour = {"periods": 9, "throttled_periods": 9, "throttled_ns": 10**9, "pids": [99999]}
    report = spandiff("why", changed(cgroups=[neighbour], cpu_ticks={"total": 400, "stolen": 100}))
    assert "throttled" not in report.stdout and "25%" in report.stdout


@pytest.mark.parametrize("members, complaint", [
    ({"spandiff_manifest": 2}, "has version 2"),
    ({"clocks": [{"monotonic": 1, "realtime": "2"}]}, "clocks[0] needs"),
    ({"threads": [{"tid": -1, "pid": 1}]}, "threads[0] needs"),
])
def test_a_manifest_that_cannot_be_trusted_is_named(spandiff, changed, members, complaint):
    said = spandiff("info", changed(**members), status=2).stderr
    assert "manifest.json" in said and complaint in said

"""spandiff profile and timeline: the views, comparisons, and samples within spans."""
import csv
import html
import json
import subprocess

import pytest
from conftest import recorded

from profile_files import (TRUE_STACKS, by_name, folded, gprof_report, needs, patterned_samples,
                           perf_script, saved)


@pytest.fixture
def stacks(tmp_path):
    return saved(tmp_path, "true.folded", folded(TRUE_STACKS))


@pytest.fixture(scope="module")
def patterned(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("patterned"), "perf.txt", perf_script(patterned_samples()))


def shares(report, *names):
    return [pytest.approx(by_name(report)[name]["total"] / report["weight"]) for name in names]


def test_true_stacks_give_the_known_totals(spandiff, stacks):
    report = spandiff.json("profile", stacks)
    assert shares(report, "A", "B") == [0.4, 0.625]
    assert (report["weight"], report["unit"], report["estimated"]) == (40, "samples", False)
    assert "est." not in spandiff("profile", stacks).stdout


def test_call_counts_give_the_known_estimates_and_say_so(spandiff, tmp_path):
    path = saved(tmp_path, "gprof.txt", gprof_report())
    report = spandiff.json("profile", path)
    assert shares(report, "A", "B") == [0.5, 0.7]
    assert report["estimated"] and by_name(report)["D"]["calls"] == 8
    assert "est. total" in spandiff("profile", path).stdout


@pytest.mark.parametrize("command, default", [("profile", "30"), ("diff", "60")])
def test_each_command_lists_the_rows_that_its_help_promises(spandiff, tmp_path, command, default):
    paths = [saved(tmp_path, f"{n}.folded", "".join(f"m;f{i} {n * i}\n" for i in range(1, 99)))
             for n in (1, 2)]
    assert spandiff(command, *paths).stdout == spandiff(command, *paths, "--top", default).stdout
    assert spandiff(command, *paths).stdout != spandiff(command, *paths, "--top", "45").stdout


def test_recursion_counts_once_a_stack(spandiff):
    report = spandiff.json("profile", "-", "--view", "graph", stdin=b"m;f;g;f;g 3\nm;f;f 2\n")
    assert {name: row["total"] for name, row in by_name(report).items()} == {"m": 5, "f": 5, "g": 3}
    assert {(c["caller"], c["callee"]): c["total"] for c in report["calls"]} == \
        {("m", "f"): 5, ("f", "g"): 3, ("g", "f"): 3, ("f", "f"): 2}


def test_bottom_up_is_the_stacks_reversed(spandiff, stacks):
    lines = spandiff("profile", stacks, "--view", "bottom-up", "--format", "folded").stdout
    assert sorted(lines.splitlines()) == \
        sorted(f"{';'.join(stack.split(';')[::-1])} {n}" for stack, n in TRUE_STACKS.items())


def test_the_tree_in_json_and_csv(spandiff, stacks):
    nodes = spandiff.json("profile", stacks, "--view", "top-down")["nodes"]
    assert [(n["name"], n["parent"], n["self"], n["total"]) for n in nodes[:3]] == \
        [("main", None, 0, 40), ("B", 0, 2, 25), ("E", 1, 12, 12)]
    table = spandiff("profile", stacks, "--view", "top-down", "--format", "csv").stdout
    assert table.splitlines()[:3] == ["id,parent,name,self,total", "0,,main,0,40", "1,0,B,2,25"]


def test_the_calls_around_one_function(spandiff, stacks):
    calls = spandiff.json("profile", stacks, "--function", "A")["calls"]
    assert [(c["caller"], c["callee"], c["total"]) for c in calls] == \
        [("main", "A", 15), ("A", "D", 6), ("A", "C", 6), ("B", "A", 1)]
    rows = [line.split() for line in spandiff("profile", stacks, "--function", "A").stdout
            .splitlines() if line]
    assert [row[-1] for row in rows[1:]] == \
        ["caller", "main", "B", "function", "A", "callee", "D", "C"]
    assert "no function like 'Z'" in spandiff("profile", stacks, "--function", "Z", status=2).stderr


def test_names_stay_text_in_graphviz_and_csv(spandiff):
    name = '=say "hi" \\N <b>&amp'
    profile = f"main;{name} 2\nmain;\x1b[2J 1\n".encode()
    table = spandiff("profile", "-", "--format", "csv", stdin=profile).stdout
    assert list(csv.reader(table.splitlines()))[1][0] == "'" + name
    assert "\x1b" not in spandiff("profile", "-", "--view", "top-down", stdin=profile).stdout
    graph = spandiff("profile", "-", "--format", "dot", stdin=profile).stdout
    assert r'=say \"hi\" \\N <b>&amp;amp' in graph and graph.count(" -> ") == 2
    needs("dot")
    picture = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, text=True,
                             check=True).stdout
    assert name in html.unescape(picture)


def statuses(report):
    return {name: row["status"] for name, row in by_name(report).items()}


def test_a_longer_recording_of_the_same_is_no_change(spandiff, tmp_path):
    a = saved(tmp_path, "a", folded({"m;f": 3000, "m;g": 1000}))
    b = saved(tmp_path, "b", folded({"m;f": 6000, "m;g": 2000}))
    assert set(statuses(spandiff.json("profile", a, b)).values()) == {"same"}
    row = by_name(spandiff.json("profile", a, b, "--absolute"))["g"]
    assert (row["status"], row["change"], row["b"]["self"]) == ("slower", 1, 2000)


def test_a_change_needs_enough_samples(spandiff, tmp_path):
    def compare(times):
        a = saved(tmp_path, "a", folded({"m;f": 30 * times, "m;g": 10 * times, "m;old": times}))
        b = saved(tmp_path, "b", folded({"m;f": 25 * times, "m;g": 15 * times, "m;new": times}))
        return statuses(spandiff.json("profile", a, b))
    assert set(compare(1).values()) == {"same"}
    assert compare(100) == {"m": "same", "f": "faster", "g": "slower", "old": "gone", "new": "new"}


def test_diff_and_the_bare_command_compare_profiles(spandiff, stacks, tmp_path):
    other = saved(tmp_path, "other", folded({"main;A": 400}))
    expected = spandiff("profile", stacks, other).stdout
    assert "gone" in expected
    assert spandiff("diff", stacks, other).stdout == spandiff(stacks, other).stdout == expected
    assert "--fail-over" in spandiff("diff", stacks, other, "--fail-over", 5, status=2).stderr


def patterns(report):
    return {name: row["pattern"] for name, row in by_name(report).items()}


def test_the_map_of_a_real_recording(spandiff, shared):
    report = spandiff.json("timeline", shared / "recordings" / "profile-periodic.tar.zst")
    assert patterns(report).items() >= {"steady_work": "steady", "periodic_work": "periodic",
                                        "burst_work": "burst", "growing_work": "growing"}.items()
    functions = by_name(report)
    assert functions["periodic_work"]["period_ns"] == pytest.approx(3e9, rel=0.01)
    busy = [i * report["slice_ns"] / 1e9 for i, cell in enumerate(functions["burst_work"]["cells"])
            if cell]
    assert (busy[0], busy[-1]) == (pytest.approx(16, abs=0.5), pytest.approx(17.25, abs=0.5))


def test_cells_hold_what_ran_in_their_slice(spandiff, patterned):
    report = spandiff.json("timeline", patterned, "--slice", "1s", "--sort", "pattern")
    assert list(patterns(report).items()) == [("burst", "burst"), ("every_2s", "periodic"),
                                              ("grows", "growing"), ("steady", "steady")]
    functions = by_name(report)
    assert functions["every_2s"]["cells"] == [30e6, 0] * 10
    assert functions["steady"]["cells"] == [100e6] * 20 and not functions["steady"]["period_ns"]
    report = spandiff.json("timeline", patterned, "--time", "11s..13s", "--slice", "500ms",
                           "--total")
    assert by_name(report)["burst"]["cells"] == [0, 0, 50e6, 50e6]
    assert by_name(report)["main"]["cells"] == report["slices"]


def test_the_map_as_text_fits_the_terminal(spandiff, patterned):
    lines = spandiff("timeline", patterned, "--ascii", env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.endswith("+ + + + + + + + + +  periodic, 2.00 s") for line in lines)


def test_two_ranges_of_one_recording_are_a_and_b(spandiff, patterned):
    report = spandiff.json("profile", patterned, "--a-range", "11s..12s", "--b-range", "12s..13s")
    burst = by_name(report)["burst"]
    assert (burst["status"], burst["a"]["self"], burst["b"]["self"]) == ("new", 0, 100e6)


def test_stacks_without_times_have_no_timeline(spandiff, stacks):
    assert "has no times" in spandiff("timeline", stacks, status=2).stderr


def chrome_events(slices):
    """`slices` are (name, start, length), in seconds."""
    return json.dumps([{"ph": "X", "name": name, "pid": 7, "tid": 7, "ts": round(start * 1e6),
                        "dur": round(length * 1e6)} for name, start, length in slices])


def test_the_map_of_spans_spreads_self_time(spandiff, tmp_path):
    slices = [("request", 0, 10)] + [("flush", second + 0.75, 0.5) for second in range(0, 10, 2)]
    path = saved(tmp_path, "trace.json", chrome_events(slices + [("pause", 3.5, 0.01)]))
    report = spandiff.json("timeline", path, "--slice", "1s")
    assert by_name(report)["flush"]["cells"] == [250e6] * 10
    assert by_name(report)["request"]["cells"][:4] == [750e6, 750e6, 750e6, 740e6]
    assert (patterns(report)["flush"], patterns(report)["pause"]) == ("periodic", "burst")


def test_why_names_the_function_that_grew_within_a_span(spandiff, tmp_path):
    for side, extra in (("a", 0), ("b", 6)):
        slices, samples = [], []
        for request in range(40):
            start, work = 100 + request / 10, ["layout"] * 4 + ["compress"] * extra
            slices.append(("render", start, len(work) / 1000 + request % 3 / 1e5))
            samples += [(start + i / 1000 + 0.0005, 7, f"main;{f}") for i, f in enumerate(work)]
            # Heavier still, but on another thread or between the spans.
            samples += [(start + when, tid, "main;elsewhere")
                        for when, tid in ((0.001, 8), (0.05, 7)) for _ in range(2 * extra)]
        (tmp_path / side).mkdir()
        saved(tmp_path / side, "trace.json", chrome_events(slices))
        saved(tmp_path / side, "perf.txt", perf_script(samples))
    text = spandiff("why", tmp_path / "a", tmp_path / "b").stdout
    assert "compress" in text and "elsewhere" not in text


def test_a_steady_caller_with_many_stretches_is_no_burst(spandiff):
    report = spandiff.json("timeline", recorded("base"), "--spans")
    assert {row["pattern"] for row in report["functions"]} == {"steady"}

"""Grouping counters, comparing them, and the Counters screen."""
import json
import math
import random

import pytest

import monkey
from counter_files import wide
from terminal import terminal  # noqa: F401
from test_span_limits import capped


def noise(seed, count=80, level=0, persistence=0):
    rng, value, values = random.Random(seed), 0, []
    for _ in range(count + 100):
        value = persistence * value + rng.gauss(0, 1)
        values.append(round(level + value, 4))
    return values[100:]


def scaled(values, factor, offset=0):
    return [round(factor * v + offset, 4) for v in values]


def table(path, **columns):
    path.write_text(wide(columns))
    return path


def member_sets(report):
    return {frozenset(group["members"]) for group in report["groups"]}


@pytest.mark.parametrize("index", range(3))
def test_perfmon_files_give_the_expected_groups(spandiff, shared, index):
    folder = shared / "corpus" / "counters"
    expected = json.loads((folder / "expected.json").read_text())["files"][index]
    path = folder / expected["file"]
    names = path.read_bytes().decode("latin-1").split("\n")[0].split('","')
    report = spandiff.json("counters", path)
    assert report["columns"] == expected["columns"]
    assert report["usable"] == expected["usable_columns"]
    assert {(g["representative"], *g["members"]) for g in report["groups"]} == {
        (g["name"], *(names[m] for m in g["members"])) for g in expected["groups"]}


@pytest.mark.parametrize("count, cut", [(5, 0.1), (97, 0.3), (230, 0.05), (230, 0.6)])
def test_groups_are_those_of_scipy(spandiff, tmp_path, count, cut):
    numpy = pytest.importorskip("numpy")
    hierarchy = pytest.importorskip("scipy.cluster.hierarchy")
    rng = numpy.random.default_rng(count)
    data = rng.normal(size=(9, 211))[rng.integers(9, size=count)] * rng.choice([-1, 1], (count, 1))
    data = (data + rng.normal(size=data.shape) * rng.random((count, 1))).round(5)
    distances = 1 - abs(numpy.corrcoef(data[:, 1:]))
    labels = hierarchy.fcluster(hierarchy.complete(distances[numpy.triu_indices(count, 1)]), cut,
                                "distance")
    path = table(tmp_path / "in.csv", **{f"c{n}": row for n, row in enumerate(data)})
    report = spandiff.json("counters", path, "--cut", cut)
    assert member_sets(report) == {frozenset(f"c{n}" for n in numpy.flatnonzero(labels == label))
                                   for label in set(labels)}
    for group in report["groups"]:
        members = [int(name[1:]) for name in group["members"]]
        assert distances[int(group["representative"][1:]), members].sum() == pytest.approx(
            distances[numpy.ix_(members, members)].sum(0).min(), abs=1e-6)


def test_cleaning_says_what_it_dropped(spandiff, tmp_path):
    x = noise(1)
    path = table(tmp_path / "in.csv", x=x, rate=[""] + scaled(x, -1e6, 1e12)[1:],
                 idle=[9] + [0] * 79, gappy=x[:40] + [""] + x[41:],
                 warming=[1, 2, 3] + [0] * 76 + [4])
    report = spandiff.json("counters", path)
    assert member_sets(report) == {frozenset(["x", "rate"]), frozenset(["warming"])}
    assert report["dropped"] == [{"name": "idle", "reason": "constant"},
                                 {"name": "gappy", "reason": "gaps"}]
    text = spandiff("counters", path, "--warm-up", "3s", "--cool-down", 1).stdout
    assert "1 first sample, 3 of warm-up and cool-down, 1 counter with gaps and 2 constant" in text


def test_workloads_refine_groups_and_idle_counters_stay_together(spandiff, tmp_path):
    x, y, z, idle = noise(1), noise(2), noise(3), [0] * 80
    first = table(tmp_path / "1.csv", a=x, b=x, c=x, d=x, e=x, f=idle, g=idle)
    second = table(tmp_path / "2.csv", a=y, b=y, c=z, d=idle, e=idle, f=y, g=idle)
    for inputs in ((first, second), (second, first)):
        report = spandiff.json("counters", *inputs)
        assert member_sets(report) == set(map(frozenset, ["ab", "c", "de", "f"]))
        assert (report["columns"], report["usable"]) == (7, 6)


def test_prediction_is_tested_on_later_samples(spandiff, tmp_path):
    x = noise(1, 101)
    path = table(tmp_path / "in.csv", x=x, twin=scaled(x, 3, 7), strays=x[:71] + noise(2, 30),
                 late=[0] * 100 + [1])
    prediction = spandiff.json("counters", path)["prediction"]
    assert [prediction[key] for key in ("training_samples", "test_samples", "tested", "good",
                                        "unseen")] == [70, 30, 2, 1, 1]
    assert spandiff.json("counters", path, "--hold-out", 0)["prediction"] is None


def test_exports_keep_names_as_text(spandiff, tmp_path):
    x = noise(1)
    path = table(tmp_path / "in.csv", **{'"=cmd,\033[2J"': x, "twin": x, "other": noise(2)})
    assert spandiff("counters", path, "--names").stdout == "=cmd,\\x1b[2J\nother\n"
    assert spandiff("counters", path, "--reduced").stdout.startswith(
        "time,\"'=cmd,\\x1b[2J\",other\n2026-03-04T23:59:50.000000000Z," + str(x[0]))


def test_one_counter_of_a_group_differs_and_more_load_comes_first(spandiff, tmp_path):
    def side(name, seed, busy, other):
        x = noise(seed, level=busy)
        return table(tmp_path / name, falls=noise(seed + 1, level=other), busy=x, twin=x,
                     same=noise(seed + 2, level=5))

    a, b = side("a.csv", 10, 10, 90), side("b.csv", 20, 14, 9)
    differences = spandiff.json("counters", "-a", a, "-b", b)["differences"]
    assert [d["name"] for d in differences] == ["busy", "falls"]
    assert differences[0]["b"] == pytest.approx(sum(noise(20, level=14)[1:]) / 79)
    assert spandiff.json("counters", a, b)["differences"] is None


def test_slow_drift_is_no_difference(spandiff, tmp_path):
    """A test that took these samples as independent would flag most of the 300."""
    paths = [table(tmp_path / f"{side}.csv",
                   **{f"c{n}": noise(f"{side}{n}", 120, 50, 0.9) for n in range(300)})
             for side in "ab"]
    assert spandiff.json("counters", "--compare", *paths)["differences"] == []


@pytest.mark.parametrize("columns, found", [
    ({"%idle[all]": 15}, [("cpu", 85, 80)]),
    ({"%idle[all]": 5, "%iowait[all]": 60}, []),
    ({"runq-sz": 12, "%idle[cpu0]": 0, "%idle[cpu1]": 0}, [("cpu", 6, 5)]),
    ({"runq-sz": 12}, []),  # per how many CPUs?
    ({"%memused": 95, "%util[sda]": 91, "%util[sdb]": 90}, [("memory", 95, 90), ("disk", 91, 90)]),
])
def test_rules_of_thumb(spandiff, tmp_path, columns, found):
    path = table(tmp_path / "in.csv", **{name: [value] * 12 for name, value in columns.items()})
    saturated = spandiff.json("counters", path)["saturated"]
    assert [(s["resource"], s["value"], s["limit"]) for s in saturated] == found


def incident(folder, seed, load):
    """Requests that take as long as the disk is busy in their second."""
    folder.mkdir()
    busy = scaled(noise(seed), 2, load)
    table(folder / "counters.csv", **{"%util[sda]": busy, "other": noise(seed + 1, level=9)})
    spans = [{"traceId": f"{n + 1:032x}", "id": f"{n + 1:016x}", "name": "get",
              "timestamp": (1772668790 + n) * 10**6 - 500_000, "duration": int(1000 * value),
              "localEndpoint": {"serviceName": "cart"}} for n, value in enumerate(busy)]
    (folder / "spans.json").write_text(json.dumps(spans))
    return folder


def test_counters_that_move_with_latency_are_cited_by_why(spandiff, tmp_path):
    a, b = incident(tmp_path / "a", 1, 30), incident(tmp_path / "b", 3, 94)
    moved = spandiff.json("counters", b)["with_latency"]
    assert [(m["name"], round(m["r"], 2), m["samples"]) for m in moved] == [("%util[sda]", 1, 79)]
    text = " ".join(spandiff("why", a, b).stdout.split())
    assert "(support, not proof): %util[sda] averages" in text
    assert "%util[sda] rises as latency rises" in text and "over 90%" in text


def test_one_input_splits_by_time(spandiff, tmp_path):
    path = table(tmp_path / "in.csv", x=noise(1, 40, 10) + noise(2, 40, 20), y=noise(3))
    report = spandiff.json("counters", path, "--split-at", 1772668790 + 39)
    assert [(d["name"], round(d["a"]), round(d["b"])) for d in report["differences"]] == [
        ("x", 10, 20)]


def test_overhead(spandiff, tmp_path):
    plain, monitored = tmp_path / "plain", tmp_path / "monitored"
    plain.write_text("99,0\n100,0\n101,0\n")
    monitored.write_text("run,score,ms\n1,89.1,5\n2,90,5\n3,90.9,5\n")
    report = spandiff.json("counters", "--overhead", plain, monitored)
    reach = 2.776445 * math.sqrt(2 * 0.01**2 / 3)  # Student's t for 4 degrees of freedom
    assert [report[f"{key}_percent"] for key in ("overhead", "low", "high")] == pytest.approx(
        [10, 100 - 90 * math.exp(reach), 100 - 90 * math.exp(-reach)], abs=1e-3)
    assert "costs 10.00%" in spandiff("counters", "--overhead", "--times", monitored, plain).stdout
    plain.write_text("5\n0\n")
    assert "line 2: a score" in spandiff("counters", "--overhead", plain, plain, status=2).stderr


@pytest.fixture
def pair(tmp_path):
    def side(name, seed, level):
        x = noise(seed, level=level)
        near = [round(a + 0.7 * b, 4) for a, b in zip(x, noise(seed + 1))]
        return table(tmp_path / name, busy=x, twin=x, near=near, far=noise(seed + 2), idle=[0] * 80)

    return side("a.csv", 1, 10), side("b.csv", 5, 20)


def test_screen_moves_the_cut_and_exports(terminal, pair, tmp_path):  # noqa: F811
    screen = terminal(pair[0], env={"NO_COLOR": "1"})
    screen.wait_for("5 counters, 4 usable, 3 groups at cut 0.10", "[Groups]", "Stands for 1 more")
    screen.press("Enter").wait_for("[Dendrogram]", "* busy", "  twin", "┘")
    screen.click(76, screen.find("* busy")[1]).wait_gone("3 groups")
    screen.press(*"-" * 40).wait_for("3 groups at cut 0.00")
    screen.press("d").wait_for("[Heat map]", "████")
    screen.press("d").wait_for_match(r"idle +constant")
    screen.press("E", "Enter", "C-u").type(str(tmp_path / "names")).press("Enter")
    screen.wait_for("Wrote 3 counters")
    assert (tmp_path / "names").read_text() == "busy\nnear\nfar\n"
    screen.resize(20, 5).resize(80, 24).wait_for("[Dropped]")
    screen.quit()


def test_screen_opens_on_what_moved(terminal, pair):  # noqa: F811
    screen = terminal(*pair)
    screen.wait_for("[Moved]", "Mean A")
    screen.wait_for_match(r"busy +other +(9\.\d+|10\.\d) +(19|20)\.\d")
    screen.press("p").wait_for("spandiff counters", "--compare")


def test_screen_survives_random_keys(pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # some keys write files
    monkey.run(1, 400, pair)


def test_short_lived_processes_take_room_for_their_own_samples(spandiff, tmp_path):
    """As a full table, 20,000 processes by 20,002 samples would take 3 GB."""
    count, start = 20_000, 1772668790
    rows = [f"{start + t},init,cpu,{t % 7}" for t in range(count + 2)]
    rows += [f"{start + pid + t},job{pid},cpu,{pid + t}" for pid in range(count) for t in range(3)]
    path = tmp_path / "long.csv"
    path.write_text("time,process,metric,value\n" + "\n".join(rows) + "\n")
    [workload] = spandiff.json("counters", path, "--jobs", 1, **capped(300))["workloads"]
    assert (workload["columns"], workload["with_gaps"]) == (count + 1, count)


@pytest.mark.parametrize("own_names", [False, True])
def test_a_folder_of_tiny_files_takes_room_for_each_file_once(spandiff, tmp_path, own_names):
    """With names of their own, a row for each file and counter would take 540 MB."""
    count, width = 2000, 15
    for n in range(count):
        columns = {f"c{n * own_names}-{k}": [n, k + n % 5, 1] for k in range(width)}
        (tmp_path / f"{n}.csv").write_text(wide(columns, start=1772668790 + 3 * n))
    report = spandiff.json("counters", tmp_path, "--jobs", 1, **capped(300))
    assert [w["samples"] for w in report["workloads"]] == (
        [3] * count if own_names else [3 * count])


def test_an_empty_cell_does_not_hide_the_counter_that_rose(spandiff, tmp_path):
    after = noise(2, level=100)
    after[40] = ""
    a = table(tmp_path / "a.csv", wait=noise(1, level=5), memory=noise(3))
    b = table(tmp_path / "b.csv", wait=after, memory=noise(4))
    [moved] = spandiff.json("counters", "--compare", a, b)["differences"]
    assert (moved["name"], round(moved["a"]), round(moved["b"])) == ("wait", 5, 100)


def test_clocks_and_ids_are_not_among_what_moved(terminal, tmp_path):  # noqa: F811
    def run(path, start, pid, level):
        return table(path, **{"node_time_seconds": [start + n for n in range(80)],
                              "\\Process(app)\\ID Process": [pid] * 80, "PID[app]": [pid] * 80,
                              "\\System\\System Up Time": [start / 9 + n for n in range(80)],
                              "id": noise(level, level=level)})
    screen = terminal(run(tmp_path / "a.csv", 10**9, 7, 90),
                      run(tmp_path / "b.csv", 2 * 10**9, 8, 20))
    listed = screen.wait_for("[Moved]", "Mean A").split("Mean A")[1].split("\n─")[0]
    assert [line.split()[0] for line in listed.splitlines()[1:] if line] == ["id"]

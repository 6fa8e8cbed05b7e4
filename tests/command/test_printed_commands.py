"""Whatever is selected, a screen's figures are those of the command that `p` prints."""
import os
import random
import re
import shlex
import statistics

import pytest

import rides
from conftest import DATA, EXAMPLES
from counter_files import wide
from model_server import model  # noqa: F401
from terminal import terminal  # noqa: F401
from test_live import shop  # noqa: F401
from test_watch import QUICK, append, stream

TIME = r"(0|[\d.]+ [nµm]?s)"
SCALES = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
CHOICES = ["m", "%", "%%", "x", "tG\r", "tgj\r", "f\x15COMMIT\r", "F\x15!COMMIT\r", "c", "k", "s"]


def ns(text):
    """Equal to whatever rounds to it."""
    number, _, unit = text.partition(" ")
    scale, decimals = SCALES.get(unit, 1), len(number.partition(".")[2])
    return pytest.approx(float(number) * scale, abs=0.501 * scale / 10**decimals)


def rows(pattern, text):
    found = re.findall(pattern, text, re.M)
    assert found, f"no {pattern} in:\n{text}"
    return found


def name_of(item):
    return f"{item['service']} {item['name']}"


def figures(report, node):
    stat = report.get("stat", "mean")
    key = "stat_ns" if stat != "mean" else {"duration": "mean_ns"}.get(
        report["metric"], f"{report['metric']}_ns")
    return [node[side][key] if node[side] and node[side]["calls"] else 0 for side in "ab"]


def check_heading(text, report):
    counts = rows(r" A .*?\((\d+)\)  B .*?\((\d+)\)", text.splitlines()[0])[0]
    assert [int(count) for count in counts] == [report[side]["requests"] for side in "ab"]


def check_select(text, report):
    check_heading(text, report)
    for side, *times in rows(rf"^ ([AB]) p50 {TIME} p95 {TIME} p99 {TIME}", text):
        assert list(map(ns, times)) == [report[side.lower()][f"p{p}_ns"] for p in (50, 95, 99)]


def check_events(text, report):
    """The command begins at the cursor, which is a few rows down."""
    shown = rows(r"^ [ ┃] \d\d:\d\d:\d\d\.(\d{6}) .*? ([a-z0-9]+)[_:]", text)
    printed = [(event["time"][-9:-3], event["name"].split("_")[0])
               for event in report["events"][:10]]
    assert any(shown[at:at + 10] == printed for at in range(len(shown)))


def check_icicle(text, report):
    check_heading(text, report)
    name, a, a_unit, b, unit = rows(
        r"^─ (\S+ [^─]+?) ─.*\n (?:p\d\d )?([\d.]+)( [nµm]?s)? → ([\d.]+)( [nµm]?s)?", text)[0]
    assert [ns(a + (a_unit or unit)), ns(b + unit)] in [
        figures(report, node) for node in report["nodes"] if name_of(node) == name]


def check_table(text, report):
    check_heading(text, report)
    known = [(name_of(node), *figures(report, node)) for node in report["nodes"]]
    for name, a, b in rows(rf"^ +(?:⋮\d+ )?([a-z]\S+ \S.*?)  +{TIME} +{TIME} +(?:[-+]|0 )", text):
        assert (name, ns(a), ns(b)) in known


def check_span(text, report):
    listed = rows(rf"^ \d\d:\S+ +\d\d:\S+ +{TIME} +{TIME} \w+ +(\w{{16}})", text)
    known = [(s["duration_ns"], s["self_ns"], s["span_id"]) for s in report["spans"]]
    assert all((ns(whole), ns(own), span) in known for whole, own, span in listed)
    name, count = rows(r"^─ (\S+ [^─]+?) ─", text)[0], rows(r"Calls in . .* of (\d+) ", text)[0]
    assert int(count) == sum(name_of(span) == name for span in report["spans"])


def check_request(text, report):
    known = [(name_of(span), span["duration_ns"]) for span in report["spans"]]
    for name, length in rows(rf"^ [*! ] +(\S+ \S.*?) +{TIME} ", "".join(text.split("\n─ ")[1:2])):
        assert (name, ns(length)) in known


def check_why(text, report):
    assert report["headline"] in text
    for number, cause in enumerate(report["causes"][:2], 1):
        assert cause["summary"] in rows(rf"^ {number}\. (.*)", text)[0]


def check_timeline(text, report):
    shown = rows(rf"^ (\S+ \S.*?) +{TIME} (?:steady|burst|periodic|growing)", text)
    assert [(name, ns(weight)) for name, weight in shown] == [
        (name_of(row), row["weight"]) for row in report["functions"]]


def check_logs(text, report):
    shown = rows(r"^ +T(\d+) +(\d+) +(\d+) ", text)
    assert sorted(tuple(map(int, row)) for row in shown) == sorted(
        (row["id"], *((row[side] or {"count": 0})["count"] for side in "ab"))
        for row in report["templates"])


def check_breakdown(text, report):
    shown = rows(rf"^ (\S+) +(\d+) +{TIME}? +(\d+) +{TIME}? +(?:[-+]|0$)", text)
    assert [(v, int(calls_a), ns(a or "0"), int(calls_b), ns(b or "0"))
            for v, calls_a, a, calls_b, b in shown] == [
        (row["value"], row["a"]["calls"], row["a"]["mean_ns"] or 0, row["b"]["calls"],
         row["b"]["mean_ns"] or 0) for row in report["values"]]


def check_pair(text, report):
    assert all(report[side]["trace_id"][:16] in text for side in "ab")
    shown = rows(rf"^ +(\S+ \S.*?) +{TIME} [ ▇]+{TIME} ", text)
    assert [(name, ns(a), ns(b)) for name, a, b in shown] == [
        (name_of(c), c["a"]["duration_ns"], c["b"]["duration_ns"]) for c in report["calls"]]


SCREENS = [("1", check_select), ("6", check_events), ("2", check_icicle), ("3", check_table),
           ("4", check_span), ("5", check_request), ("7", check_why), ("8", check_timeline),
           ("9", check_logs), ("3D", check_breakdown), ("3=", check_pair)]


def hold_to_command(screen, spandiff, check):
    command = screen.press("p").wait_for_match(r"this screen ─+\n spandiff (.*)")[1]
    hold_to(screen.press("q"), spandiff.json(*shlex.split(command)), check)


def hold_to(screen, report, check):
    def agrees(text):
        try:
            check(text, report)
        except AssertionError:
            return False
        return True
    try:
        screen.wait_until(agrees, f"figures that pass {check.__name__}")
    finally:
        check(screen.text(), report)  # to say which figure differs


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPANDIFF_SEEDS", 4))))
def test_each_screen_of_spans_agrees_with_its_command(terminal, spandiff, seed):  # noqa: F811
    screen = terminal(*rides.DEMO, size=(500, 70))
    screen.wait_for("w why")
    screen.type("3" + "".join(random.Random(seed).sample(CHOICES, seed % 4 + 1)))
    for keys, check in SCREENS:
        hold_to_command(screen.type(keys), spandiff, check)


def check_profile(text, report):
    shown = rows(rf"^ (\w+) +{TIME} +[\d.]+% +{TIME} ", text)
    known = [(row["name"], row["self"], row["total"]) for row in report["functions"]]
    assert all((name, ns(own), ns(total)) in known for name, own, total in shown)


def check_counters(text, report):
    shown = rows(r"^ (\w+) +other +(\d+) +(\d+) ", text)
    assert [(name, int(a), int(b)) for name, a, b in shown] == [
        (row["name"], round(row["a"]), round(row["b"])) for row in report["differences"]]


def test_the_other_screens_agree_with_their_commands(terminal, spandiff, tmp_path):  # noqa: F811
    screen = terminal(EXAMPLES / "recordings" / "periodic.perf.zst", size=(500, 70))
    screen.wait_for("? help")
    hold_to_command(screen, spandiff, check_profile)
    chance = random.Random(1)
    for name, level in ("a.csv", 200), ("b.csv", 700):
        (tmp_path / name).write_text(wide({"queue": [chance.gauss(level, 9) for _ in range(80)]}))
    screen = terminal(tmp_path / "a.csv", tmp_path / "b.csv", size=(500, 70))
    screen.wait_for("[Moved]")
    hold_to_command(screen, spandiff, check_counters)


def check_heap(text, report):
    shown = rows(r" (\d+) B +([1-9]\d*)  (\S.*) \(", text)
    assert [(int(size), int(blocks), path) for size, blocks, path in shown] == [
        (leak["bytes"], leak["blocks"], " < ".join(reversed(leak["stack"])))
        for leak in report["leaks"]]


def check_locks(text, report):
    shown = rows(rf"^ ([a-z_]+) +(\d+) +(\d+) +(?:-|\S+ \S*s) +{TIME} ", text)
    assert [(name, int(taken), int(met), ns(held)) for name, taken, met, held in shown] == [
        (lock["name"], lock["acquisitions"], lock["contended"], lock["hold_ns"])
        for lock in report["locks"]]


@pytest.mark.parametrize("kind, check", [("heap", check_heap), ("locks", check_locks)])
def test_heap_and_locks_agree_with_their_commands(terminal, spandiff, kind, check):  # noqa: F811
    screen = terminal(DATA / "profiles" / f"{kind}-v1.hooks", size=(500, 70))
    screen.wait_for("? help")
    hold_to_command(screen, spandiff, check)


def check_ask(text, report):
    answer = text.rpartition("\n > ")[2].partition("\n")[2]
    assert re.search(r"\d", report["answer"])
    assert "".join(report["answer"].split()) in "".join(answer.split())


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPANDIFF_SEEDS", 4))))
def test_an_answer_agrees_with_its_command(terminal, spandiff, seed):  # noqa: F811
    screen = terminal(*rides.DEMO, size=(500, 70))
    screen.wait_for("w why")
    screen.type("3" + "".join(random.Random(seed).sample(CHOICES, seed % 4 + 1)))
    screen.type("0p").wait_for("Ask a question first")
    for question in "why is it slower?", "-what's in the logs?":
        screen.type(f"a{question}\r").wait_for(f"> {question}", "X forget")
        hold_to_command(screen, spandiff, check_ask)


def test_a_model_is_sent_the_same_by_the_screen_and_its_command(terminal, spandiff, model):  # noqa: F811,E501
    screen = terminal(*rides.DEMO, "--endpoint", model.url, "--no-check", size=(500, 70))
    screen.wait_for("w why")
    screen.type("tG\r0awhy is it slower?\r").wait_for("Fine.", "X forget")
    command = screen.press("p").wait_for_match(r"this screen ─+\n spandiff (.*)")[1]
    of_screen, model.chats = model.chats, []
    spandiff(*shlex.split(command))
    assert of_screen and of_screen == model.chats


def check_watch(text, report):
    """`Now` is of the latest 32 spans."""
    shown = rows(rf"^ (shop \S.*?) +(?:normal|SUSPECT) +{TIME} +{TIME} .* ([\d,]+)$", text)
    assert len(shown) == 2
    for name, normal, now, count in shown:
        lengths = [span["duration_ns"] for span in sorted(
            report["spans"], key=lambda span: span["start"])
            if span["name"].split()[0] == name.split()[1]]
        assert int(count.replace(",", "")) == len(lengths)
        assert ns(normal).expected == pytest.approx(statistics.median(lengths[:600]), rel=0.03)
        assert ns(now).expected == pytest.approx(statistics.median(lengths[-32:]), rel=0.03)


def hold_trees_to(screen, spandiff, *inputs):
    """Data that keeps coming has no `p`, so this takes the files that were kept of it."""
    hold_to(screen.press("7"), spandiff.json("why", *inputs), check_why)
    for key, check in ("1", check_select), ("2", check_icicle), ("3", check_table):
        hold_to(screen.press(key), spandiff.json("diff", *inputs), check)


def test_watch_agrees_with_its_input_and_its_incident(terminal, spandiff, tmp_path):  # noqa: F811
    spans, out = tmp_path / "spans.jsonl", tmp_path / "incidents"
    spans.write_text(stream(0, 60))
    screen = terminal("watch", spans, "--tracer", "none", "-o", out, *QUICK, size=(500, 70))
    hold_to(screen, spandiff.json("spans", spans), check_watch)
    append(spans, stream(60, 80, added_ms=5))
    screen.wait_for("B incident")
    hold_to(screen.press("J"), spandiff.json("spans", spans), check_watch)
    kept = [*out.glob("*/baseline.tar.zst"), *out.glob("*/incident.tar.zst")]
    hold_trees_to(screen, spandiff, *kept)
    screen.press("Q").wait_for(f"To open: spandiff {kept[0]} {kept[1]}")


def test_live_agrees_with_what_it_saves(terminal, spandiff, shop, tmp_path):  # noqa: F811
    screen = terminal("live", shop.process.pid, "--tracer", "strace", "-d", "1s", size=(500, 70),
                      shell=f"cd {tmp_path} && {{}}")
    screen.wait_for("O record again")
    shop.delay_ms = 30
    screen.press("O").wait_for("B again")
    screen.press("W", "Enter").wait_for("Saved")
    hold_trees_to(screen, spandiff, tmp_path / "comparison.spandiff")
    screen.quit()

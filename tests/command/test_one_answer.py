"""The figures on the screens say what they are of, and agree with each other."""
import json
import re
import shutil

import pytest

import rides
import shop
from conftest import recorded
from counter_files import wide
from shop import call
from terminal import terminal  # noqa: F401


def order(db_us=2000, *more, **tags):
    return call("web GET /order", 1000, call("db query", db_us, **tags), *more)


def exact(folder, before, after):
    return shop.pair(folder, before, after, jitter=0)


def test_one_key_steps_through_the_quantiles(terminal, tmp_path):  # noqa: F811
    """A tenth of B's queries take 102 ms, and all others 2 ms."""
    inputs = exact(tmp_path, [order()] * 100, ([order()] * 9 + [order(102_000)]) * 10)
    screen = terminal(*inputs)
    screen.wait_for("mean 3.00 → 13.0 ms", "▶db query", " 2.00 → 12.0 ms ", "(p95 3.00 → 103 ms)")
    screen.press("%").wait_for_match(r"p50 (2\.0\d|1\.99) → \1 ms")
    screen.press("%").wait_for_match(r"p95 (2\.0\d|1\.99) → 102 ms +×51")
    screen.press("3").wait_for_match(r"p95 A +p95 B(?s:.*)db query +\S+ ms +102 ms")
    screen.press("%", "%").wait_for_match(r"db query +2.00 ms +12.0 ms")
    screen.press("5").wait_for("102 ms")  # the middle call would be a healthy one


def test_the_icicle_and_the_histograms_have_the_same_tail(terminal, tmp_path):  # noqa: F811
    """Of 21 requests the p99 is at rank 19.8: 3 ms, and four fifths of the way on to 503 ms."""
    screen = terminal(*exact(tmp_path, [order()] * 21, [order()] * 20 + [order(502_000)]),
                      "--stat", "p99", size=(120, 30))
    screen.wait_for_match(r"p99 \S+ → 40[2-4] ms")
    screen.press("1").wait_for("p99 403 ms")


def test_calls_are_for_each_request_and_errors_are_rates(terminal, tmp_path):  # noqa: F811
    failing = call("web GET /order", 1000, *[call("db query", 2000, error=True)] * 3, error=True)
    fine = order(2000, *[call("db query", 2000)] * 2)
    screen = terminal(*exact(tmp_path, [order()] * 40, [fine, fine, fine, failing] * 20))
    screen.wait_for("failed 0% → 25%", "!db query", "(25% fail)", "calls a request 1 → 3",
                    "errors 0% → 25%")
    screen.press("3").wait_for_match(r"Errors B(?s:.*)db query +2.00 ms +6.00 ms +\+200% +25%")
    screen.resize(160, 48).wait_for_match(r"db query .* 1 +3 +25%")


def test_a_large_change_is_a_factor_and_a_rare_span_has_its_own_time(terminal, tmp_path):  # noqa: F811,E501
    after = [order(3_200_000)] * 36 + [order(3_200_000, call("mail send", 997_000))]
    screen = terminal(*exact(tmp_path, [order()] * 37, after))
    screen.wait_for("×1,600")
    screen.type("/send\r").wait_for("997 ms, in 1 of 37 requests", "mean of all 0 → 26.9 ms")
    screen.press("3", "g").wait_for_match(r"db query +2.00 ms +3.20 s (?s:.*)mail send +\*26.9 ms")
    screen.wait_for("* A rare call: its time is spread over all requests")
    screen.resize(160, 48).wait_for_match(r"mail send +997 ms, in 1 of 37 requests +\*26.9 ms")
    assert "A rare call" not in screen.press("Space").wait_gone("mail send")


def test_the_star_is_explained_only_while_one_is_in_sight(terminal, tmp_path):  # noqa: F811
    steps = [call(f"db {letter}-step", 9000) for letter in "abcdefghijklmnopqrstuvwx"]
    plans = [order(9000, *steps)] * 36 + [order(9000, *steps, call("mail send", 997_000))]
    screen = terminal(*exact(tmp_path, plans, plans), "--screen", "table")
    screen.wait_for("web GET /order")
    screen.press("G").wait_for("mail send", "* A rare call")
    assert "A rare call" not in screen.press("g").wait_gone("mail send")


def fill_of(text, word):
    return re.findall(r"48;5;(\d+)", text[:text.index(word)])[-1]


def test_unproven_is_not_same_and_colours_have_legends(terminal, tmp_path):  # noqa: F811
    def plans(db_us, shift):
        return [order(db_us, call("tax rate", 9000), call("geo find", [500, 30_000][i % 2] + shift))
                for i in range(30)]
    screen = terminal(*exact(tmp_path, plans(9000, 0), plans(29_000, 50)), size=(120, 30))
    screen.wait_for("~ 9.00 → 9.00 ms", "~ same  slower  ? unproven")
    screen.wait_for_match(r"%\? 15\.\d → 15\.3 ms")
    text = screen.text(colours=True)
    assert fill_of(text, "tax rate") == fill_of(text, "~ same")
    assert fill_of(text, "geo find") == fill_of(text, "? unproven") != fill_of(text, "tax rate")
    screen.press("8").wait_for_match(r" 0 [░▒▓█]{6} \S+ ms +one scale")


@pytest.mark.parametrize("theme", ["default", "classic"])
def test_the_sides_have_colours_of_their_own(terminal, tmp_path, theme):  # noqa: F811
    """Faster is blue by default and green in the classic theme, and neither side may be."""
    inputs = exact(tmp_path, [order(9000, call("tax rate", 2000))] * 30,
                   [order(2000, call("tax rate", 19_000))] * 30)
    screen = terminal(*inputs, "--theme", theme, "--screen", "table")
    screen.wait_for("+850%", "-78%")
    screen.press("g").wait_for("1 of 3")
    text = screen.text(colours=True)
    a, b, slower, faster = (int(re.findall(r"38;5;(\d+)", text[:text.index(word)])[-1])
                            for word in ("A ", "B ", "+850%", "-78%"))
    assert len({a, b, slower, faster}) == 4
    screen.press("5").wait_for("─ B ", "▇")
    text = screen.text(colours=True)
    assert int(re.findall(r"38;5;(\d+)", text[:text.index("▇")])[-1]) == b
    for ink in a, b:
        red, green, blue = (ink - 16) // 36, (ink - 16) // 6 % 6, (ink - 16) % 6
        assert max(red, blue) >= green if theme == "classic" else blue - red < 2


def test_the_cursor_starts_on_the_cause_and_not_on_the_largest_change(terminal, tmp_path):  # noqa: F811,E501
    """The web server's own time grows most, since it waits before it tries again."""
    retried = call("web GET /order", 50_000, call("db query", 2000, error=True),
                   call("db query", 2000))
    screen = terminal(*shop.pair(tmp_path, [order()] * 60, [order(), retried] * 30))
    screen.wait_for("db query: fails", "▶!db query")


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_a_cause_that_is_itself_faster_says_what_it_costs(terminal, tmp_path, size):  # noqa: F811
    """Four calls of 10 ms side by side become four of 8 ms in turn, where 8 ms would have done."""
    def plans(us, parallel):
        return [call("web GET /trip", 1000, *[call("maps route", us)] * 4, parallel=parallel)] * 40
    screen = terminal(*exact(tmp_path, plans(10_000, True), plans(8000, False)), size=size)
    text = screen.wait_for("is 22.0 ms slower", "▶maps route", "▏causes +24.0 ms",
                           "causes +24.0 ms, though itself 40.0 → 32.0 ms   faster",
                           "▶ maps route causes +24.0 ms outside its own time")
    assert "-20%" not in text and "-8.00 ms" not in text
    screen.press("k").wait_for("▶web GET /trip")
    picture = screen.text(colours=True).split("\n", 4)[4]
    assert fill_of(picture, "maps route") == fill_of(picture, " slower ")
    screen.press("3").wait_for_match(r"maps route +40.0 ms +32.0 ms")


def test_errors_that_no_request_shows_are_on_the_first_screen(terminal, tmp_path):  # noqa: F811
    after = order(36_000, call("web render", 40_000), call("crm note", 500, error=True))
    screen = terminal(*exact(tmp_path, [order(40_000, call("web render", 40_000))] * 30,
                             [after] * 30))
    screen.wait_for("go wrong.", "w why", "─ crm note ─", "errors 0% → 100%")


def test_a_headline_is_not_cut_within_a_sentence(terminal, tmp_path):  # noqa: F811
    def plan(us):
        return call("web GET /accounts/:account/subscriptions/:subscription/invoices/latest", 1000,
                    call("db query", us))
    screen = terminal(*exact(tmp_path, [plan(2000)] * 30, [plan(14_000)] * 30), size=(72, 24))
    screen.wait_for_match(r"latest\s+is\s+12.0\s+ms\s+slower\.")


def test_a_share_says_whose_change_it_is_of(terminal, tmp_path):  # noqa: F811
    """Each query is half of the whole change, and all of its own type's."""
    def plans(us):
        return [order(us), call("web GET /stock", 1000, call("cache read", us))] * 30
    screen = terminal(*exact(tmp_path, plans(2000), plans(12_000)), size=(120, 40))
    screen.wait_for("itself 100% of the type's change", "50% of the change")
    screen.press("3", "T").wait_for("itself 50% of the change")


def test_a_key_does_not_call_unproven_the_same(terminal, tmp_path):  # noqa: F811
    screen = terminal(*exact(tmp_path, [order(500), order(30_000)] * 15,
                             [order(550), order(30_050)] * 15))
    screen.wait_for("? unproven")
    screen.press("o").wait_for_match(r"No change is proven.*\n\Z")


def test_a_long_finding_is_given_whole(terminal):  # noqa: F811
    screen = terminal("demo", "web")
    holder = screen.wait_for_match(r"a lock held by postgres \(pid (\d+)\)")[1]
    screen.press("5").wait_for_match(rf"Wake-up path.*\n +postgres {holder} ")


def with_logs(folder, first_id):
    """30 rides and then 10 payments, each of which logs a line; and one line of no request."""
    folder.mkdir()
    requests = [rides.ride(first_id + i, i, 2000, root="GET /ride" if i < 30 else "POST /pay")
                for i in range(40)]
    rides.save(folder / "spans.json", requests)
    lines = [{"time": f"2023-11-14T22:13:{20 + i}.001Z", "trace_id": rides.trace_id(first_id + i),
              "msg": "found a driver" if i < 30 else "card was charged"} for i in range(40)]
    lines.append({"time": "2023-11-14T22:14:01.000Z", "msg": "rotating the log files now"})
    (folder / "app.log").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (folder / "counters.csv").write_text("time,queue,heap\n" + "".join(
        f"2023-11-14T22:13:{20 + i}.500Z,{i},{i * i % 7}\n" for i in range(40)))
    return folder


def test_timeline_and_logs_follow_the_selection(terminal, tmp_path):  # noqa: F811
    screen = terminal(with_logs(tmp_path / "a", 0xa000), with_logs(tmp_path / "b", 0xb000),
                      size=(120, 30))
    screen.wait_for("? help")
    screen.press("8").wait_for_match(r"find-driver +80.0 ms")
    screen.press("9").wait_for("found a driver", "card was charged")
    screen.press("2", "t", "G", "Enter", "8").wait_for("10 of 40 requests")
    assert "GET /ride" not in screen.wait_for_match(r"find-driver +20.0 ms").string
    text = screen.press("9").wait_for("30 not selected", "card was charged", "rotating the log")
    assert "found a driver" not in text


def test_counters_follow_a_range_of_time(terminal, tmp_path):  # noqa: F811
    """`queue` counts the seconds."""
    screen = terminal(with_logs(tmp_path / "a", 0xa000), "--a-time", "22:13:20..22:13:30",
                      "--b-time", "22:13:50..22:14:00", "--screen", "counters", size=(120, 30))
    screen.wait_for("? help")
    screen.type("/queue\r").wait_for_match(r"A min .* max 9 (?s:.*)B min 30 .* max 39 ")
    screen.wait_for("by time alone. A: 22:13:20 to 22:13:30; B: 22:13:50 to 22:14:00")


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_counters_say_when_they_cover_more_than_the_top_line(terminal, tmp_path, size):  # noqa: F811,E501
    a, b = with_logs(tmp_path / "a", 0xa000), with_logs(tmp_path / "b", 0xb000)
    screen = terminal(a, b, "--screen", "counters", size=size)
    assert "Samples of" not in screen.wait_for("(40)", "2 counters")
    screen.press("2", "t", "G", "Enter", "U")
    screen.wait_for("(10)", "Samples of all the time, whichever requests are selected")
    screen = terminal(a, b, "--b-time", "22:13:50..22:14:00", "--screen", "counters", size=size)
    screen.wait_for("A: all the time; B: 22:13:50 to 22:14:00")


def test_events_follow_the_selection(terminal):  # noqa: F811
    screen = terminal(*rides.DEMO, size=(160, 30))
    screen.wait_for("? help")
    start = screen.press("4").wait_for_match(r"\n (\d\d:\d\d:\S+) ")[1]
    whole = screen.press("6", "g").wait_for_match(r"0% through.*\n.*\n +(\d\d:\d\d:\S+) ")[1]
    screen.press("2", "F").type(f"after:{start}\r").press("6").wait_for("during the selection")
    screen.press("g", "Enter", "q")
    first = screen.wait_for_match(r"Fields.*\n[ ┃]+(\d\d:\d\d:\S+) ")[1]
    assert whole < start <= first
    last = screen.press("G").wait_for_match(r"(?:user space|kernel) (?!%s)(\d\d:\S+) " % first)[1]
    screen.resize(80, 24).wait_for_match(
        rf"All threads' events during the selection, {start[:12]} to {last[:8]}\.\d+\n")
    screen.press("2", "F", "C-u").type("no-such-span\r").press("6")
    screen.wait_for("All events, though no request of this side is selected")


def test_hung_requests_last_as_long_in_every_command(spandiff):
    """Only the kernel trace shows that the recording went on for a second after the deadlock."""
    recording = recorded("deadlock")
    spans = spandiff.json("spans", recording)["spans"]
    hung = [span for span in spans if span["unfinished"] and not span["parent_id"]]
    assert hung and all(span["duration_ns"] > 900e6 for span in hung)
    rows = spandiff.json("timeline", recording, "--spans")["functions"]
    assert sum(row["weight"] for row in rows) == pytest.approx(sum(s["self_ns"] for s in spans))
    lines = spandiff("logs", recording, "--groups", "all", "--a-duration", "900ms..",
                     "--b-duration", "900ms..", "--lines", "--format", "csv").stdout
    assert any(span["trace_id"] in lines for span in hung)


@pytest.mark.parametrize("command", ["diff", "timeline --side a", "logs --groups all", "counters"])
def test_every_command_corrects_the_clock_of_a_second_host(spandiff, tmp_path, command):
    shutil.copy(recorded("two-hosts"), tmp_path)
    (tmp_path / "counters.csv").write_text(wide({"queue": range(20)}))
    said = spandiff(*command.split(), tmp_path).stderr
    assert "shop-2 was 350 ms ahead" in said and "outside the parent" not in said

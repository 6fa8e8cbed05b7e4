"""What the screens share: tabs, the headline, messages and clicks."""
import re
import shutil
import subprocess

import rides
from stand_ins import Jaeger, traffic
from terminal import terminal  # noqa: F401

TABS = "1 Select 2 Icicle 3 Table 4 Span 5 Request 6 Events 7 Why 8 Timeline 9 Logs 0 Ask"


def test_no_tab_is_hidden(terminal):  # noqa: F811
    screen = terminal(*rides.DEMO)
    screen.wait_for(re.sub(r"(\d) ", r"\1", TABS))
    screen.click(*screen.find("0Ask")).wait_for("ask in plain words")
    screen.press("7").resize(36, 12).wait_for("1S 2I 3T 4S 5R 6E 7Why 8T 9L 0A")
    screen.resize(160, 48).wait_for(re.sub(r" (\d)", r"  \1", TABS))


def test_keys_mean_the_same_for_any_input_and_none_is_silent(terminal, tmp_path):  # noqa: F811
    screen = terminal(*rides.pair(tmp_path), size=(200, 24))
    screen.wait_for("5 Request  7 Why  8 Timeline")
    screen.press("6").wait_for("There is no Events screen for these inputs.")
    screen.press("&").wait_for("& does nothing here; ? lists the keys.")
    screen.press("1", "/").type("b0000007")  # as keys, these would lead to Why
    screen.wait_for("Search: b0000007", "[x] b0000007")
    screen.press("Enter", "Enter").wait_for(f"B {rides.trace_id(0xb0000007)}")
    screen.quit()
    assert "spandiff" not in screen.text()


def test_no_screen_gives_a_shared_letter_another_meaning(terminal, spandiff):  # noqa: F811
    rows = [line.split("\t") for line in spandiff("--list-keys").stdout.splitlines()]
    shared = {key: action for where, action, keys, _ in rows for key in keys.split()
              if where in ("everywhere", "comparison", "lists", "trees", "icicles")
              and len(key) == 1 and key.isalpha() and key not in "qhjklgGb"}
    akin = {"o": {"only-span", "all-events"}, "f": {"grep"},
            "c": {"next-critical"}, "C": {"previous-critical"}}
    assert not [(where, key, action) for where, action, keys, _ in rows for key in keys.split()
                if key in shared and action not in {shared[key], *akin.get(key, ())}]
    screen = terminal(*rides.DEMO)
    screen.wait_for("w why")
    for number, sign in ("8", "Pattern"), ("9", "Template"):
        screen.press(number).wait_for(sign)
        for key in "otvR":
            screen.press(key).wait_for(f"{key} does nothing here")


def test_searching_as_one_types_and_the_history_of_a_prompt(terminal, tmp_path):  # noqa: F811
    screen = terminal(*rides.pair(tmp_path), size=(200, 24))
    screen.wait_for("▶drivers find-driver")
    screen.type("/rou").wait_for("▶maps route", "Search: rou")
    screen.type("x").wait_for("▶drivers find-driver", "No match: roux")
    screen.press("BSpace").wait_for("▶maps route")
    screen.press("Escape").wait_for("▶drivers find-driver", "? help")
    screen.type("/cache\rfb000001\r/route\r/").press("Up", "Up").wait_for("Search: cache")
    screen.press("Enter", "f", "C-u", "Up").wait_for("after:T): b000001")
    screen.press("Enter").quit()
    screen.wait_for_match(r"selection again:\nspandiff open (?s:.*)--filter b000001")


def test_plain_terminals(terminal, spandiff, tmp_path):  # noqa: F811
    text = terminal(*rides.pair(tmp_path), "--ascii", env={"NO_COLOR": "1"}).wait_for("? help")
    assert "*drivers find-driver" in text and re.search(r"\|cache +\|", text)
    screen = terminal(*rides.DEMO, env={"TERM": "xterm"})
    for key, sign in (("2", "moved most"), ("1", "ticked"), ("4", "States per"), ("5", "Wake-up")):
        screen.press(key).wait_for(sign)
        assert not re.search(r"\033\[3[36]m", screen.text(colours=True))  # yellow or cyan ink
    lines = spandiff(status=2).stderr.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 100


def test_each_state_has_a_shape_of_its_own(terminal):  # noqa: F811
    text = terminal(*rides.DEMO, "--screen", "span").wait_for("States per request", "wait_cpu")
    shapes = re.findall(r"\n (\S) (?:user|syscall|interrupted|wait_cpu|blocked) ", text)
    assert len(set(shapes)) == 5


def test_the_mouse_reaches_types_callers_changes_and_the_cause(terminal):  # noqa: F811
    screen = terminal(*rides.DEMO)
    screen.wait_for("type 2 of 2")
    screen.click(*screen.find("GET /checkout +")).wait_for("type 1 of 2", "place-order")
    place = screen.find("place-order")
    screen.click(*place).click(*place).wait_for("zoomed")
    screen.click(*screen.find("GET /checkout ›")).wait_for("type 1 of 2")
    change = screen.find("+6.33 ms")
    screen.click(*change).wait_for("type 2 of 2")
    screen.click(*change).wait_for("Calls in B")
    screen.press("q").click(*screen.find("w why")).wait_for("1. auth session-lookup")
    screen.wait_for("─ auth session-lookup in GET /browse ─")


def test_long_names_leave_room_for_the_finding(terminal, tmp_path):  # noqa: F811
    root = "GET /customers/{customer}/rides (archived)"
    name = "/company.logistics.dispatch.v2.DriverLocationService/FindNearest"
    sides = [rides.save(tmp_path / f"{us}.json", [
        rides.request(us + i, i * 10**6, [("drivers", name, 0, 0, us + i)], root)
        for i in range(40)]) for us in (2000, 8000)]
    lines = terminal(*sides).wait_for("w why").splitlines()
    assert lines[2] == f" {root} is 6.00 ms slower."
    assert re.fullmatch(r" \S*/FindNearest: takes longer itself +w why", lines[3])


def test_a_long_message_is_shown_whole(terminal, tmp_path):  # noqa: F811
    screen = terminal(*rides.pair(tmp_path))
    screen.wait_for("? help")
    screen.press("W", "C-u").type(f"{tmp_path}/{'absent/' * 9}x\r")
    screen.wait_for_match(r"cannot\s+write:\s+No\s+such\s+file\s+or\s+directory")
    screen.press("j").wait_for("? help")


def test_events_whose_files_have_vanished(terminal, tmp_path):  # noqa: F811
    subprocess.run(["tar", "-C", tmp_path, "-xf", rides.DEMO[1]], check=True)
    screen = terminal(tmp_path, "--no-why", "--screen", "select")
    screen.wait_for("? help")
    shutil.rmtree(tmp_path)
    screen.press("6").wait_for("No events were read.")
    screen.wait_for_match(r"No\s+such\s+file")
    screen.quit()


def test_asking_for_help_keeps_the_list_of_services(terminal):  # noqa: F811
    with Jaeger(traffic(20)).serving() as url:
        screen = terminal("jaeger+" + url)
        screen.wait_for("Services of")
        screen.press("?").wait_for("Services of", "press Enter. q picks none.")
        screen.press("q").wait_for("no service was chosen")

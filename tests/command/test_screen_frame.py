"""What the screens share: tabs, the headline, messages and clicks."""
import re
import shutil
import subprocess

import rides
from stand_ins import Jaeger, traffic
from terminal import terminal  # noqa: F401

TABS = "1 Select 2 Icicle 3 Table 4 Span 5 Request 6 Events 7 Why 8 Timeline 9 Logs 0 Ask"


def test_tabs_that_do_not_fit_are_counted_and_stay_reachable(terminal):  # noqa: F811
    screen = terminal(*rides.DEMO)
    screen.wait_for(TABS.replace("0 Ask", "+1"))
    screen.click(screen.find("Logs +1")[0] + len("Logs "), 1)
    screen.wait_for(TABS.replace("1 Select", "+1"), "ask in plain words")
    screen.press("7").resize(36, 12).wait_for("+4 5 Request 6 Events 7 Why +3")
    screen.resize(160, 48).wait_for(re.sub(r" (\d)", r"  \1", TABS))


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

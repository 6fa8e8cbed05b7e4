"""From a cause to its detail: the breakdown, two requests side by side, all spans, other groups."""
import json
import os
import pathlib
import re

import pytest

import rides
import shop
from shop import call
from terminal import terminal  # noqa: F401


def lookup(replica, us, number):
    """Both services have a `zone`, and the gateway's is always that of the first replica."""
    sql = f"SELECT {', '.join(f'column_{c}' for c in 'abcdefghijkl')} FROM t WHERE id = {number}"
    return call("web GET /item", 1000, call("store read", us, zone=replica, db_statement=sql),
                zone="east")


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    """Every call takes 2 ms, but in B those of `west` take 32 ms."""
    zones = ["east", "north", "west"] * 20
    return shop.pair(tmp_path_factory.mktemp("replicas"),
                     [lookup(zone, 2000, i) for i, zone in enumerate(zones)],
                     [lookup(zone, 32_000 if zone == "west" else 2000, i)
                      for i, zone in enumerate(zones)], jitter=0)


def test_the_breakdown_has_both_sides_of_each_value(terminal, replicas):  # noqa: F811
    screen = terminal(*replicas)
    screen.wait_for("▶store read", "D values")
    screen.press("D").wait_for_match(r"west +20 +2.00 ms +20 +32.0 ms +\+10.0 ms\n"
                                     r" east +20 +2.00 ms +20 +2.00 ms")
    screen.press("Right").wait_for("Its calls by db.statement", "column_l FROM t WHERE id = ?")
    screen.press("Enter", "Enter").wait_for("(60)  B", "filtered", "3.00 → 13.0 ms")


def test_a_value_becomes_the_filter_or_the_split(terminal, replicas):  # noqa: F811
    screen = terminal(*replicas, size=(120, 30))
    screen.wait_for("▶store read")
    screen.press("D", "j", "Enter", "Enter").wait_for("A a.json (20)  B b.json (20)", "3.00 → 3.00")
    screen.press("f").wait_for("store:zone=east")
    screen.press("C-u", "Enter", "D", "g", "Enter", "j", "Enter").wait_for("B b.json (40)")
    screen.press("f", "C-u", "Enter", "D", "g", "Enter", "G", "Enter")
    screen.wait_for("A the rest (40)  B west (20)", "3.00 → 33.0 ms")
    screen.quit()
    assert re.search(r"spandiff open \S*b\.json --b-filter store:zone=west ",
                     screen.tmux("capture-pane", "-pJ"))


@pytest.mark.parametrize("key, value, outcome", [
    ("folder", "C:\\Shared Files\\", "A a.json (20)  B b.json (20)"),
    ("note", 'say "when\\" \033[2J', "A a.json (20)  B b.json (20)"),
    ("user:tier", "gold", "A filter takes only keys of")])
def test_an_odd_value_selects_its_requests(terminal, tmp_path, key, value, outcome):  # noqa: F811
    def plans(us):
        return [call("web GET /", 1000, call("store read", time, **{key: text}))
                for text, time in ((value, us), ("other", 2000))] * 20
    screen = terminal(*shop.pair(tmp_path, plans(2000), plans(32_000), jitter=0), size=(120, 30))
    screen.wait_for("▶store read")
    screen.press("D").wait_for(f"Its calls by {key}")
    screen.press("Enter", "Enter").wait_for(outcome)


def test_the_breakdown_as_a_command(spandiff, replicas):
    report = spandiff.json("breakdown", *replicas, "--by", "zone")
    assert report["node"] == "web GET /item;store read"
    assert report["values"][0] == {"key": "zone", "value": "west", "part_ns": 10e6,
                                   "a": {"calls": 20, "mean_ns": 2e6},
                                   "b": {"calls": 20, "mean_ns": 32e6}}
    assert "1 more values" in spandiff("breakdown", *replicas, "--top", 2).stdout
    assert "has the path 'x'" in spandiff("breakdown", *replicas, "--node", "x", status=2).stderr
    assert "no 'x'" in spandiff("breakdown", *replicas, "--by", "x", status=2).stderr


@pytest.fixture(scope="module")
def carts(tmp_path_factory):
    """Carts of one, two and four items. In B the quote takes 9 ms, and has one more query."""
    sizes = [1, 4, 2] * 10
    return shop.pair(tmp_path_factory.mktemp("carts"), [shop.checkout(items=n) for n in sizes],
                     [shop.checkout(price=9000, items=5)] * 30, jitter=0)


def test_a_slow_request_stands_beside_the_most_similar_one(terminal, spandiff, carts):  # noqa: F811
    screen = terminal(*carts, "--cursor", "quote")
    screen.wait_for("? help")
    text = screen.press("=").wait_for("(the most similar)")
    assert re.search(r"GET /checkout +11.0 ms ▇+ +19.0 ms ▇+ +\+8.00 ms", text)
    assert re.search(r"price quote +6.00 ms +▇+ +14.0 ms", text)
    assert len(re.findall(r"SELECT +1.00 ms +▇ +1.00 ms", text)) == 4
    assert len(re.findall(r"SELECT +- +1.00 ms", text)) == 1
    a, b = re.search(r"A (\w+) .* B (\w+)", text.splitlines()[2]).groups()
    assert a in [shop.trace_id(1, number) for number in range(1, 30, 3)]
    screen.press("Enter").wait_for(f"B {b}  at")
    screen.press("q", ".").wait_gone(f"B {b}")

    report = spandiff.json("pair", *carts, "--request", b[:8])
    assert (report["a"], report["b"]) == ({"trace_id": a}, {"trace_id": b})
    assert [c["a"]["duration_ns"] for c in report["calls"][-2:]] == [1e6, None]
    assert "no selected request" in spandiff("pair", *carts, "--request", "z", status=2).stderr


@pytest.mark.parametrize("side", "ab")
@pytest.mark.parametrize("times", [(None, 5e6), (5e6, None)], ids=["new", "gone"])
def test_a_call_that_one_side_lacks_still_has_its_pair(spandiff, tmp_path, times, side):
    plans = [[call("web GET /", 1000, *[call("tax rate", 5000)] * bool(ns))] * 30 for ns in times]
    report = spandiff.json("pair", *shop.pair(tmp_path, *plans, jitter=0), "--side", side)
    assert [(c["name"], c["a"]["duration_ns"], c["b"]["duration_ns"])
            for c in report["calls"][1:]] == [("rate", *times)]


def test_all_spans_with_their_states_and_system_calls(terminal, spandiff):  # noqa: F811
    count = len(spandiff.json("spans", rides.DEMO[1])["spans"])
    screen = terminal(*rides.DEMO, "--screen", "span")
    screen.wait_for("Calls in B")
    screen.press("a", "g").wait_for("All spans in B", f"1 of {count} ", "States", "System calls")
    screen.wait_for_match(r"frontend GET /checkout +19.3 ms")
    screen.type("/COMMIT\ra").wait_for("─ db COMMIT ─", "Calls in B")


def test_other_groups_without_a_restart(terminal, tmp_path):  # noqa: F811
    inputs = rides.pair(tmp_path)
    third = rides.save(tmp_path / "third.json",
                       rides.rides(0xc0000000, 2000, tags={"plan": "free"}) +
                       rides.rides(0xd0000000, 20_000, count=20, tags={"plan": "paid"}))
    screen = terminal(*inputs, size=(200, 30))
    screen.wait_for("? help")
    screen.press("R", "j", "Enter").type(f"{tmp_path}/absent\r").wait_for("No such file")
    screen.press("R", "j", "Enter").type(f"{third}\r")
    screen.wait_for("A before.json (40)  B third.json (60)", "6.00 → 12.0 ms")
    screen.type("R/by an attribute\rn\rplan\r").wait_for("paid", "mean of all")
    screen.type("R/their root\r\r").wait_gone("mean of all")
    screen.type("R/by an attribute\r\rnone\r").wait_for("no span has the attribute 'none'")
    screen.type("R/by an attribute\r\rplan\r")
    screen.wait_for("A plan=free (40)  B plan=paid (20)", "6.00 → 24.0 ms")
    screen.press("W", "C-u").type(f"{tmp_path}/saved\r").wait_for("Saved")
    screen.press("R", "G", "Enter").wait_for("A before.json (40)  B after.json (40)")
    terminal(tmp_path / "saved", size=(200, 30)).wait_for("A plan=free (40)  B plan=paid (20)")


def test_a_prompt_knows_the_home_folder(terminal, tmp_path):  # noqa: F811
    rides.save(tmp_path / "third.json", rides.rides(0xc0000000, 2000))
    screen = terminal(*rides.pair(tmp_path), size=(200, 30), env={"HOME": tmp_path})
    screen.wait_for("? help")
    screen.press("R", "j", "Enter").type("~/third.json\r").wait_for("B third.json (40)")
    screen.press("W", "C-u").type("~/saved\r").wait_for("Saved")
    assert (tmp_path / "saved").exists()


def test_esc_does_not_claim_to_have_stopped_a_regrouping(terminal, tmp_path):  # noqa: F811
    before, after = rides.pair(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    screen = terminal(before, after, size=(200, 30))
    screen.wait_for("? help")
    screen.press("R", "j", "Enter").type(f"{tmp_path}/pipe\r").wait_for("Making the groups")
    screen.press("Escape").wait_for("Stopping")
    (tmp_path / "pipe").write_bytes(pathlib.Path(after).read_bytes())
    screen.wait_for("B pipe (40)", "could not be stopped")


@pytest.mark.parametrize("incident, keys", [
    ("missing-index", ""), ("row-lock", ""), ("slow-replica", ""), ("canary", ""),
    ("fail-fast", ""), ("retries", ""), ("timeout", ""), ("pool-exhausted", ""),
    ("n-plus-1", ""), ("mix-tenant", ""), ("cache-hit-rate", "D")])
def test_a_few_keys_lead_to_the_fact_behind_an_incident(terminal, shared, incident, keys):  # noqa: F811,E501
    folder = shared / "incidents"
    facts = json.loads((folder / "answers.json").read_text())[incident]["must_contain"]
    screen = terminal(*sorted((folder / incident).iterdir()))
    screen.wait_for("? help")
    for key in keys:
        screen.press(key)
    screen.wait_until(lambda text: all(fact in " ".join(text.split()) for fact in facts), facts)


def test_a_breakdown_shows_no_secret(terminal, spandiff, tmp_path):  # noqa: F811
    inputs = shop.pair(tmp_path, *([call("web GET /", us, next_page="/a?token=hunter2hunter2")] * 30
                                   for us in (2000, 9000)))
    assert "token=" in (text := spandiff("breakdown", *inputs).stdout) and "hunter2" not in text
    screen = terminal(*inputs)
    screen.wait_for("? help")
    assert "hunter2" not in screen.press("D").wait_for("token=")
    screen.press("Enter").wait_for("holds a secret")

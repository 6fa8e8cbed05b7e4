"""A real Jaeger, with traffic from the real HotROD."""
import json
import time

import pytest

import real_servers
from real_servers import HOTROD, JAEGER, JAEGER_ZIPKIN_INTAKE, request, wait_until
from stand_ins import SECOND, START, between, essence, flat, moment, save, traffic, zipkin
from terminal import terminal  # noqa: F401

URL = "jaeger+" + JAEGER
TRACES = traffic(300, slow_from=50)
RIDES = 6


def stored(query):
    return json.loads(request(f"{JAEGER}/api/traces?limit=1000&{query}"))["data"] or []


def rides():
    return stored("service=frontend&operation=HTTP+GET+/dispatch")


def is_whole(trace):
    ids = {span["spanID"] for span in trace["spans"]}
    return (sum(span["operationName"] == "HTTP GET /route" for span in trace["spans"]) == 10 and
            len(trace["processes"]) >= 6 and
            all(link["spanID"] in ids for span in trace["spans"] for link in span["references"]))


@pytest.fixture(scope="module", autouse=True)
def servers():
    try:
        with real_servers.started(real_servers.jaeger, real_servers.hotrod):
            request(JAEGER_ZIPKIN_INTAKE, json.dumps(zipkin(flat(TRACES))).encode(),
                    {"Content-Type": "application/json"})
            for customer in (123, 392, 731) * (RIDES // 3):
                request(f"{HOTROD}/dispatch?customer={customer}")
            wait_until(lambda: sum(map(is_whole, rides())) == RIDES, "HotROD's spans are missing")
            wait_until(lambda: sum(len(trace["spans"]) for trace in stored("service=shop&start=1"))
                       == len(flat(TRACES)), "the posted spans are missing")
            time.sleep(1.1)  # each service's reporter sends once a second
            yield
    except real_servers.Unavailable as reason:
        pytest.skip(str(reason))


def test_hotrod_gives_the_same_diff_as_its_export(spandiff, tmp_path):
    export = rides()
    (tmp_path / "export.json").write_text(json.dumps({"data": export}))
    starts = sorted(min(span["startTime"] for span in trace["spans"]) for trace in export)
    split = ["--split-at", starts[RIDES // 2] * 1000]
    found = spandiff.json("diff", URL, "--service", "frontend", "--operation", "HTTP GET /dispatch",
                          *split, "--window", "30m")
    assert essence(found) == essence(spandiff.json("diff", tmp_path / "export.json", *split))
    assert found["a"]["requests"] == found["b"]["requests"] == RIDES // 2
    assert [n["b"]["calls"] for n in found["nodes"] if n["service"] == "route"] == [RIDES * 5]


def test_same_diff_as_from_a_file(spandiff, tmp_path):
    split = ["--split-at", moment(START + 50 * SECOND)]
    found = spandiff.json("diff", URL, "--service", "shop", *split, "--window", "50s")
    assert essence(found) == essence(spandiff.json("diff", save(TRACES, tmp_path / "f"), *split))


def test_search_by_attribute_and_duration(spandiff):
    report = spandiff.json("info", URL, "--service", "shop", *between(0, 100),
                           "--attribute", "tier=gold", "--min-duration", "6ms")
    assert report["requests"] == sum(
        t[0].attributes.get("tier") == "gold" and t[0].duration >= 6_000_000 for t in TRACES)


def test_links_from_the_web_page(spandiff):
    trace = rides()[0]
    assert spandiff.json("info", f"{JAEGER}/trace/{trace['traceID']}")["spans"] == len(
        trace["spans"])
    assert spandiff.json("info", f"{JAEGER}/search?lookback=1h&service=mysql")["requests"] == RIDES
    assert "not found" in spandiff("info", f"{JAEGER}/trace/abc", status=2).stderr
    assert "put jaeger+" in spandiff("info", JAEGER, status=2).stderr


def test_the_tui_offers_the_services(terminal):  # noqa: F811
    screen = terminal(URL)
    screen.wait_for("Services of", "cart", "customer")
    screen.press("j", "Enter").wait_for("HTTP GET /dispatch")

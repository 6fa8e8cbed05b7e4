"""Folded stacks, SVG, and the HTML page in a real browser."""
import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from rides import DEMO
from shop import call, checkout, pair

HOSTILE = ["</script><script>document.title='hit'</script>",
           "<img src=x onerror=document.title='hit'>",
           "\"'><svg onload=document.title='hit'>", "</template></title>&amp; ]]> \x1b\uffff;"]


@pytest.fixture
def hostile(tmp_path):
    def plan(own):
        return call(f"web {HOSTILE[0]}", 100, *(call(f"<b> {name}", own) for name in HOSTILE[1:]))

    return pair(tmp_path, [plan(1000)] * 20, [plan(4000)] * 20)


def test_folded_stacks_add_up_to_the_mean(spandiff, tmp_path):
    files = pair(tmp_path, [checkout()] * 3, [checkout(price=5000)] * 3, jitter=0)
    lines = spandiff("diff", *files, "--format", "folded", "--metric", "critical").stdout
    stacks = {stack: (int(a), int(b)) for stack, a, b in
              (line.rsplit(" ", 2) for line in lines.splitlines())}
    assert stacks["web GET /checkout;price quote"] == (2_000_000, 5_000_000)
    assert [sum(side) for side in zip(*stacks.values())] == [8_000_000, 11_000_000]


def test_a_name_is_one_frame(spandiff, hostile):
    lines = spandiff("diff", *hostile, "--format", "folded").stdout.splitlines()
    assert sorted(line.count(";") for line in lines) == [0, 1, 1, 1]


def test_svg_has_a_box_for_each_node_and_nothing_else(spandiff, hostile):
    picture = ElementTree.fromstring(spandiff("diff", *hostile, "--format", "svg").stdout)
    assert {element.tag.split("}")[1] for element in picture.iter()} == {
        "svg", "rect", "text", "g", "title"}
    titles = [element.text for element in picture.findall(".//{*}title")]
    widths = [int(element.get("width")) for element in picture.findall("{*}g/{*}rect")]
    assert titles[0].startswith(f"web {HOSTILE[0]}: ") and len(titles) == 4
    assert sum(widths[1:]) / widths[0] == pytest.approx(15_000 / 15_200, abs=0.01)


def in_browser(tmp_path, page, script):
    """What `script` returns, once the page has run its own."""
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    probe = (f"<script>document.documentElement.dataset.result = "
             f"JSON.stringify((() => {{{script}}})())</script>")
    (tmp_path / "page.html").write_text(page + probe)
    dom = subprocess.run(
        [browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
         "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}",
         "--window-size=1200,900", "--dump-dom", (tmp_path / "page.html").as_uri()],
        capture_output=True, text=True, timeout=200).stdout
    return json.loads(html.unescape(re.search(r'data-result="([^"]*)"', dom)[1]))


def test_the_page_shows_the_cause_and_zooms(spandiff, tmp_path):
    page = spandiff("diff", *DEMO, "--format", "html").stdout
    assert not re.search(r"\b(src|href)=\"[^#]", page)
    seen = in_browser(tmp_path, page, """
        const box = [...document.querySelectorAll('#icicle button')]
            .find(box => box.textContent.startsWith('session-lookup'));
        const part = () => box.offsetWidth / box.parentNode.offsetWidth, parts = [part()];
        box.click();
        parts.push(part());
        document.getElementById('unzoom').click();
        parts.push(part());
        return {parts, causes: document.getElementById('causes').innerText,
                detail: document.getElementById('detail').innerText,
                bars: document.querySelectorAll('figure rect').length};""")
    assert seen["parts"][0] == seen["parts"][2] < 0.5 and seen["parts"][1] == 1
    assert "session-lookup" in seen["causes"] and "cache-refresh" in seen["causes"]
    assert "blocked" in seen["detail"] and "futex" in seen["detail"] and seen["bars"] > 20


def test_hostile_names_stay_text_in_the_page(spandiff, tmp_path, hostile):
    seen = in_browser(tmp_path, spandiff("why", *hostile, "--format", "html").stdout, """
        const details = [...document.querySelectorAll('#icicle button')].map(box => {
            box.click();
            return document.getElementById('detail').textContent;
        });
        return {details, title: document.title,
                elements: document.querySelectorAll('script, img, [onload]').length};""")
    assert seen["title"] == "spandiff: b.json against a.json"
    assert seen["elements"] == 2  # the page's script, and this one
    assert all(name in detail for name, detail in zip(HOSTILE[:3], seen["details"]))


def test_a_request_for_perfetto_has_its_spans_and_thread_states(spandiff):
    spans = spandiff.json("spans", DEMO[1])["spans"]
    lookup = max((s for s in spans if s["name"] == "session-lookup"), key=lambda s: s["self_ns"])
    events = json.loads(spandiff("spans", DEMO[1], "--filter", lookup["trace_id"], "--format",
                                 "chrome").stdout)["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert sorted(round(s["dur"] * 1000) for s in slices if s["cat"] == "span") == sorted(
        s["duration_ns"] for s in spans if s["trace_id"] == lookup["trace_id"])
    span, = (s for s in slices if s["name"] == "session-lookup")
    track, = (event["tid"] for event in events
              if event["args"].get("name") == f"states of thread {lookup['tid']}")
    waits = [s for s in slices if (s["tid"], s["name"]) == (track, "blocked: lock")
             and span["ts"] <= s["ts"] < span["ts"] + span["dur"]]
    assert sum(round(s["dur"] * 1000) for s in waits) == lookup["blocked_ns"]["lock"] > 0
    assert all(s["args"]["syscall"] == "futex" and s["args"]["woken_by"] for s in waits)
    ends = [(s["tid"], round(s["ts"] * 1000), round((s["ts"] + s["dur"]) * 1000)) for s in slices]
    assert not [1 for track, start, end in ends for other, later, beyond in ends
                if track == other and start < later < end < beyond]

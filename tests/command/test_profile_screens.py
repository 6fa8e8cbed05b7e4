"""The Profile, Timeline, Heap and Locks screens in a real terminal."""
import re

import pytest

import monkey
from conftest import DATA, EXAMPLES
from profile_files import TRUE_STACKS, folded, gprof_report, patterned_samples, perf_script, saved
from terminal import terminal  # noqa: F401

SAMPLES = DATA / "profiles"


@pytest.fixture(scope="module")
def patterned(tmp_path_factory):
    faults = perf_script([(101, 7, "main;touch"), (102, 7, "main;touch")], "page-faults", 5)
    return saved(tmp_path_factory.mktemp("patterned"), "perf.txt",
                 perf_script(patterned_samples()) + faults)


def test_from_the_flat_view_through_the_call_graph(terminal, tmp_path):  # noqa: F811
    screen = terminal(saved(tmp_path, "true.folded", folded(TRUE_STACKS)))
    screen.wait_for_match(r"\n D +16 +40.0% +16 +40.0%")
    screen.press("Enter").wait_for_match(r"Caller.*\n B +10 +25.0%.*\n A +6 +15.0%")
    screen.press("Enter").wait_for("self 2 (5.0%)   total 25 (62.5%)")
    screen.press("p").wait_for_match(r"--function\s+B")
    screen.press("q", "q", "u").wait_for_match(r"Bottom-up.*\n.D ")
    screen.quit()


def test_estimates_are_marked(terminal, tmp_path):  # noqa: F811
    screen = terminal(saved(tmp_path, "gprof.txt", gprof_report()))
    screen.wait_for("estimated from a call graph", "Est. total")
    screen.wait_for_match(r"\n B +20.0 ms +5.0% +280 ms +70.0% +5")
    screen.quit()


def test_two_profiles_by_share_and_by_amount(terminal, tmp_path):  # noqa: F811
    screen = terminal(saved(tmp_path, "a", folded({"main;f": 3000, "main;g": 1000})),
                      saved(tmp_path, "b", folded({"main;f": 3000, "main;g": 3000})))
    screen.wait_for("by share", "+100% 1,000 → 2,000", "-33% 3,000 → 2,000")
    screen.press("a").wait_for("by amount", "+200% 1,000 → 3,000", "~ 3,000 → 3,000")
    screen.press("Tab", "o").wait_for("only changes")
    screen.press("d").wait_for("Called by")
    screen.quit()


def test_choosing_an_event(terminal, patterned):  # noqa: F811
    screen = terminal(patterned)
    screen.wait_for("of cpu-clock")
    screen.press("e", "j", "Enter").wait_for_match(r"\n touch +10 +100.0%")
    screen.quit()


def test_the_map_its_two_cuts_and_zooming(terminal, patterned):  # noqa: F811
    screen = terminal(patterned, "--screen", "timeline")
    screen.wait_for("slices of 1.00 s")
    screen.press("u", "L", "l", "l").wait_for("─ burst ─", "this slice 100 ms", "12 s to 13 s")
    screen.wait_for_match(r"12 s to 13 s.*\n(.*\n)? burst +100 ms")
    screen.press("j").wait_for("periodic, 2.00 s")
    screen.press("+", "+").wait_for("slices of 200 ms", "12 s to 12.2 s")
    screen.press("a", "p").wait_for_match(r"--slice\s+200ms\s+--scale\s+row\s+--sort\s+pattern")
    screen.press("q", "r").wait_for("slices of 1.00 s")
    screen.quit()


def test_esc_zooms_out_of_the_map_before_it_goes_back(terminal, patterned):  # noqa: F811
    screen = terminal(patterned)
    screen.press("8", "+").wait_for("slices of 500 ms", "Esc out")
    screen.press("Escape").wait_for("slices of 1.00 s")
    screen.press("Escape").wait_for("Top-down")


def test_the_map_reads_without_its_colours(terminal, patterned):  # noqa: F811
    text = terminal(patterned, "--screen", "timeline").wait_for("growing", "this slice")
    cells = re.search(r" growing +(\S+)\n", text)[1].lstrip("◆")
    density = ["░▒▓█".index(cell) for cell in cells]
    assert density[0] < density[-1]


def test_two_ranges_become_a_and_b(terminal, patterned):  # noqa: F811
    screen = terminal(patterned, "--screen", "timeline", size=(160, 48))
    screen.wait_for("slices of 500 ms")
    screen.press("A", "l", "A", "L", "L", "l", "l", "l", "B", "l", "B", "Enter")
    screen.wait_for("at 0s..1s", "at 12s..13s")
    screen.wait_for_match(r"\n burst +0.0% +[\d.]+% +new")
    screen.quit()


def test_two_ranges_of_spans_choose_requests(terminal):  # noqa: F811
    screen = terminal(EXAMPLES / "recordings" / "tiny-base.tar.zst", "--screen", "timeline")
    screen.wait_for("Operation", "frontend render")
    screen.press("A", "L", "A", "l", "B", "L", "L", "L", "L", "B", "Enter")
    counts = screen.wait_until(lambda text: "Pattern" not in text and "→" in text, "icicle")
    a, b = map(int, re.findall(r"\((\d+)\)", counts.splitlines()[0]))
    assert a + b == 25 and a and b
    screen.quit()


def test_the_heap_screen(terminal):  # noqa: F811
    screen = terminal(SAMPLES / "heap-v1.hooks")
    screen.wait_for("58 B leaked", "Bytes allocated", "Double free in close_session")
    screen.press("m", "m", "m").wait_for("Bytes never freed")
    screen.wait_for_match(r"Call path\n.* 32 B +free_wrongly")
    screen.quit()


def test_the_locks_screen(terminal):  # noqa: F811
    screen = terminal(SAMPLES / "locks-v1.hooks")
    screen.wait_for("Possible deadlock: savings → checking → savings", "flush_journal")
    screen.press("j").wait_for("Holders of savings")
    screen.press("k", "Enter", "Enter").wait_for("The whole call path")
    screen.wait_for_match(r"flush_journal < withdraw \(transfers.c:\d+\)")
    screen.quit()


@pytest.mark.parametrize("seed", [1, 2])
def test_random_keys_and_sizes(patterned, seed):
    other = [SAMPLES / "heap-v1.hooks", SAMPLES / "locks-v1.hooks"]
    monkey.run(seed, 400, ["-a", patterned, "-a", other[0], "-b", other[seed - 1], "-b", patterned])


def test_a_long_function_keeps_its_class_and_method(terminal, tmp_path):  # noqa: F811
    package = "org/example/billing/internal/persistence"
    stacks = f"main;{package}/Ledger.post;{package}/Journal.append 9\n"
    screen = terminal(saved(tmp_path, "java.folded", stacks))
    screen.wait_for_match(r"Function.*\n \S+Journal\.append +9 ")
    screen.press("Enter").wait_for_match(r"Caller.*\n \S+Ledger\.post +9 ")

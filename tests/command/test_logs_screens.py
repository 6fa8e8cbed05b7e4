"""The Logs and Ask screens, in a real terminal."""
import json

import pytest

import monkey
from model_server import event, last_message, model, refusal, streamed  # noqa: F401
from terminal import terminal  # noqa: F401
from test_logs import write_incident, write_log


@pytest.fixture
def log(tmp_path):
    records = [(n * 3, "INFO", f"request {n} is served") for n in range(30)]
    records += [(90.5, "ERROR", "lost the disk \033[2J\n\tat Disk.read(Disk.java:4)"),
                (91, "WARN", "user=marta must wait")]
    return write_log(tmp_path / "shop.log", records)


def ask(screen, question):
    screen.press("Enter").type(question).press("Enter")


def test_templates_lead_to_their_lines_and_records(terminal, log):  # noqa: F811
    screen = terminal(log.name, shell=f"cd {log.parent} && {{}}")  # a long path would wrap
    screen.wait_for("32 records (1 error, 1 warn)", "request <*> is served", "request 0 is served")
    screen.press("j").wait_for("T2: 1 line", r"lost the disk \x1b[2J …")
    screen.press("Enter", "Enter").wait_for("shop.log:31", "at Disk.read")
    screen.press("q").resize(20, 5).resize(80, 24).wait_for("T2: 1 line")
    screen.quit()


def test_filters_narrow_and_a_bad_one_changes_nothing(terminal, log):  # noqa: F811
    screen = terminal(log)
    screen.wait_for("32 records")
    screen.press("@").type("10:01").press("Enter").wait_for("12 records", "from 10:01")
    screen.press("f").type("(").press("Enter").wait_for("bad pattern", "12 records")
    screen.press("f").type("disk|wait").press("Enter").wait_for(" 2 records")
    screen.press("L", "G", "k", "Enter").wait_for(" 1 record ", "level error")
    screen.press("p").wait_for("spandiff logs", "--grep")
    screen.press("q", "r").wait_for("32 records")
    screen.quit()


def test_the_digest_is_an_icicle_over_its_sequences(terminal, log):  # noqa: F811
    screen = terminal(log)
    screen.wait_for("32 records")
    screen.press("d").wait_for("all sequences", "T2 → T3")
    screen.press("j").wait_for("Step 1: T1", "30 of 31")
    screen.press("Tab", "j", "Enter").wait_for("10:01:31.000 T3×1  user=marta must wait")
    screen.press("q").quit()


def test_a_new_template_leads_to_the_request_that_wrote_it(terminal, tmp_path):  # noqa: F811
    screen = terminal(write_incident(tmp_path / "a", [], True),
                      write_incident(tmp_path / "b", range(10, 40), True), "--screen", "logs")
    screen.wait_for_match(r"0 +30 +new .*pool is empty")
    screen.wait_for("B 10:00:10.005")
    screen.press("Enter", "e").wait_for(f"{11:032x}", "pool is empty")
    screen.quit()


def test_the_conversation_stays_without_a_model(terminal, log):  # noqa: F811
    screen = terminal(log, "--screen", "ask", size=(100, 60))
    screen.wait_for("nothing leaves this machine")
    ask(screen, "was a disk lost?")
    screen.wait_for("shop.log:31 1x")
    ask(screen, "who must wait?")
    screen.wait_for("shop.log:33 1x")
    screen.press("g").wait_for("> was a disk lost?")
    screen.quit()


def test_an_answer_streams_can_be_stopped_and_errors_show(terminal, log, model):  # noqa: F811
    model.answer = lambda _: (200, [event("So far \033[2J "), model.gate])
    screen = terminal(log, "--screen", "ask", "--endpoint", model.url)
    screen.wait_for(model.url)
    ask(screen, "summary")
    screen.wait_for(r"So far \x1b[2J", "Esc stops")
    screen.press("Escape").wait_for("stopped before")
    model.answer = lambda _: refusal(500, "out of memory")
    ask(screen, "summary")
    screen.wait_for("out of memory")
    screen.quit()


def test_a_long_conversation_is_summarised(terminal, log, model):  # noqa: F811
    def answer(body):
        if "Summarise this conversation" in last_message(body):
            return streamed("The gist.")
        return streamed("word " * 150 + f"end-{len(model.chats)}")

    model.answer = answer
    screen = terminal(log, "--screen", "ask", "--endpoint", model.url, "--no-check",
                      "--token-budget", 2400)
    screen.wait_for(model.url)
    for last in (1, 2, 3, 4, 6):
        ask(screen, "all about marta")
        screen.wait_for(f"end-{last}")
        screen.wait_gone("Esc stops")
    assert [len(chat["messages"]) for chat in model.chats] == [2, 4, 6, 8, 1, 2]
    assert "The gist." in model.chats[-1]["messages"][0]["content"]
    assert "marta" not in json.dumps(model.chats)
    screen.quit()


@pytest.mark.parametrize("seed", [1, 2])
def test_random_keys_do_no_harm(log, seed):
    monkey.run(seed, 300, [log])

import re
import subprocess

import pytest
from conftest import ENVIRONMENT, PROGRAM
from shop import call, checkout, pair, save


@pytest.fixture
def files(tmp_path):
    return pair(tmp_path, [checkout()] * 20, [checkout(price=6000)] * 20)


def test_without_a_terminal_the_screens_are_diff(spandiff, files):
    text = spandiff(*files).stdout
    assert text == spandiff("diff", *files).stdout
    assert "▏web GET /checkout +" in text and "\x1b" not in text


def test_flags_go_anywhere_in_either_spelling(spandiff, files):
    expected = spandiff("diff", *files, "--format", "json").stdout
    assert spandiff("--format", "json", "diff", *files).stdout == expected
    mixed = spandiff("diff", "-b", files[1], "--format=json", "-j1", "--", files[0])
    assert mixed.stdout == expected


def test_a_group_takes_several_inputs_and_standard_input(spandiff, files):
    report = spandiff.json("diff", "-a", files[0], "-a", files[1], "-b", "-",
                           stdin=files[1].read_bytes())
    assert (report["a"]["requests"], report["b"]["requests"]) == (40, 20)


def test_inputs_of_one_name_are_told_apart(spandiff, tmp_path):
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
        save(tmp_path / folder / "t.json", [checkout()])
    report = spandiff.json("diff", tmp_path / "old" / "t.json", tmp_path / "new" / "t.json")
    assert (report["a"]["label"], report["b"]["label"]) == ("old/t.json", "new/t.json")


@pytest.mark.parametrize("words, message", [
    (["diff", "--metirc", "self"], "did you mean --metric?"),
    (["dif", "a", "b"], "did you mean 'spandiff diff'?"),
    (["info", "--formula", "x"], "a flag of 'spandiff why'"),
    (["diff", "--metric"], "--metric needs a value"),
    (["diff", "--swap=1"], "--swap takes no value"),
    (["info", "--format", "svg"], "--format takes text, json or csv here"),
    (["diff"], "no input given"),
    (["diff", "a", "b", "c"], "-a or -b"),
    (["diff", "-", "-"], "only once"),
    (["diff", "--jobs", "0", "a"], "--jobs"),
    (["info", "/nonexistent/a.json"], "/nonexistent/a.json: "),
])
def test_bad_usage(spandiff, words, message):
    done = spandiff(*words, status=2)
    assert message in done.stderr and done.stdout == ""


def test_every_command_has_help_with_examples(spandiff):
    commands = re.findall(r"^  ([a-z]+) ", spandiff("--help").stdout.split("Examples:")[0], re.M)
    assert {"open", "diff", "why", "info", "spans"} < set(commands)
    for command in commands:
        text = spandiff(command, "--help", env={"COLUMNS": "80"}).stdout
        assert text.startswith(f"Usage: spandiff {command}") and "\nExamples:\n  " in text


def test_names_cannot_act_on_a_terminal_or_a_spreadsheet(spandiff, tmp_path):
    def plan(own):
        return call("=cmd|x \x1b]0;t\x07\x9b2J\u202e\nend", own)

    files = pair(tmp_path, [plan(100)] * 9, [plan(900)] * 9)
    for words in (["diff", *files], ["why", *files], ["spans", files[0]], ["info", files[0]]):
        for style in ("text", "csv", "json"):
            text = spandiff(*words, "--format", style).stdout
            assert not re.search("[\x1b\x07\x9b\u202e]", text)
            assert style != "csv" or not re.search("(^|,)=", text, re.M)


def test_colour_and_character_set(spandiff, files):
    assert spandiff("diff", *files, env={"LANG": "C"}).stdout.isascii()
    assert spandiff("why", *files, "--ascii").stdout.isascii()
    assert "48;5;130m" in spandiff("diff", *files, "--color", "always").stdout
    assert max(map(len, spandiff("diff", *files, env={"COLUMNS": "80"}).stdout.splitlines())) <= 80


def test_a_full_disk_is_an_error(files):
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "spans", files[0]], stdout=full, stderr=subprocess.PIPE,
                              env=ENVIRONMENT, text=True)
    assert done.returncode == 2 and "standard output: cannot write" in done.stderr

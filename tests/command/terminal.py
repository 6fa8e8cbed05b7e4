"""The program in a real terminal, through tmux on a private socket.

    from terminal import terminal  # noqa: F401

    def test_table(terminal):
        screen = terminal(A, B)
        screen.press("3").wait_for("Operation")
"""
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time

import pytest

from conftest import ENVIRONMENT, PROGRAM

PATIENCE = int(os.environ.get("SPANDIFF_PATIENCE", 60))  # seconds


class Terminal:
    """Runs a shell command, then prints "[exit N]" and stays, so that the screen can be read."""

    def __init__(self, command, size=(80, 24), env=None):
        self.folder = tempfile.mkdtemp(prefix="sd-")
        settings = " ".join(shlex.quote(f"{k}={v}") for k, v in (env or {}).items())
        script = f'trap : INT; {command}; echo "[exit $?]"; exec cat'
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1],
                  f"exec env TERM=xterm-256color {settings} sh -c {shlex.quote(script)}")

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{self.folder}/socket", *map(str, words)]
        return subprocess.run(command, env={**ENVIRONMENT, "SHELL": "/bin/sh"}, check=True,
                              capture_output=True).stdout.decode(errors="replace")

    def close(self):
        try:
            self.tmux("kill-server")
        except subprocess.CalledProcessError:
            pass  # the test closed the terminal itself
        shutil.rmtree(self.folder)

    def text(self, colours=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def press(self, *keys):
        """Keys by tmux's names: "j", "Enter", "Escape", "C-d", "NPage", "BTab", "S-Right"."""
        self.tmux("send-keys", "--", *keys)
        return self

    def type(self, text):
        return self.press_bytes(text.encode())

    def press_bytes(self, data):
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in data))
        return self

    def click(self, x, y):
        return self.type(f"\033[<0;{x + 1};{y + 1}M\033[<0;{x + 1};{y + 1}m")

    def drag(self, start, end):
        first, last = (f"{x + 1};{y + 1}" for x, y in (start, end))
        return self.type(f"\033[<0;{first}M\033[<32;{last}M\033[<0;{last}m")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self

    def wait_until(self, holds, what, colours=False):
        deadline = time.monotonic() + PATIENCE
        # A frame may arrive in pieces, so the screen must also have stopped changing.
        while not holds(text := self.text(colours)) or text != self.text(colours):
            ended = "[exit " in text and not holds(self.text(colours))
            assert not ended and time.monotonic() < deadline, f"no {what} on screen:\n{text}"
            time.sleep(0.02)
        return text

    def wait_for(self, *texts):
        """Returns the screen once it shows all of these."""
        return self.wait_until(lambda screen: all(t in screen for t in texts), repr(texts))

    def wait_for_match(self, pattern):
        return re.search(pattern, self.wait_until(re.compile(pattern).search, repr(pattern)))

    def wait_gone(self, text):
        return self.wait_until(lambda screen: text not in screen, f"end of {text!r}")

    def find(self, text):
        """The column and line at which some text first stands."""
        lines = self.wait_for(text).splitlines()
        return next((line.index(text), y) for y, line in enumerate(lines) if text in line)

    def quit(self):
        self.press("Q").wait_for("[exit 0]")


@pytest.fixture
def terminal():
    """terminal(ARGUMENT...) starts the program; terminal(shell="... {} ...") wraps its command."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    opened = []

    def start(*arguments, shell="{}", **more):
        opened.append(Terminal(shell.replace("{}", shlex.join([PROGRAM, *map(str, arguments)])),
                               **more))
        return opened[-1]

    yield start
    for screen in opened:
        screen.close()

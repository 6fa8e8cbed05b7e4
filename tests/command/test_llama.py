"""`ask` against a real llama.cpp server, where one is installed (see docs/ask.md).

Its model has random weights, so this shows the protocol and nothing about answers.
"""
import contextlib
import json

import pytest

from real_servers import TOOLS, Unavailable, private_network, running
from tiny_model import write_model

SERVER = TOOLS / "llama" / "bin" / "llama-server"
URL = "http://127.0.0.1:18080"
KEY = {"SPANDIFF_API_KEY": "local-test-key"}


@contextlib.contextmanager
def llama(folder, *flags):
    if not SERVER.exists():
        pytest.skip(f"{SERVER} is not installed")
    write_model(folder / "tiny.gguf")
    command = [SERVER, "--host", "127.0.0.1", "--port", "18080", "--offline", "--threads", "1",
               "--parallel", "1", "--model", folder / "tiny.gguf", "--chat-template", "chatml",
               "--seed", "1", "--api-key", KEY["SPANDIFF_API_KEY"], *flags]
    try:
        with private_network(), running(command, folder, f"{URL}/health"):
            yield
    except Unavailable as why:
        pytest.skip(str(why))


@pytest.fixture
def ask(spandiff, tmp_path):
    log = tmp_path / "shop.log"
    log.write_text("".join(f"2026-03-01 10:00:00 WARN disk {n} is slow for user=marta\n"
                           for n in range(100)))
    return lambda **more: spandiff("ask", "which disk is slow?", log, "--endpoint", URL,
                                   "--token-budget", 2000, "--format", "json", **more)


def test_an_answer_streams_with_embeddings(ask, tmp_path):
    with llama(tmp_path, "--embeddings", "--pooling", "mean"):
        done = ask(env=KEY)
        assert "HTTP 401" in ask(status=2).stderr
    answer = json.loads(done.stdout)["answer"]
    assert "marta" in answer and "shop.log:9999 (no such line)" in answer
    assert "ranking by words" not in done.stderr and "cut at 250 tokens" in done.stderr


def test_its_refusals_are_passed_on(ask, tmp_path):
    with llama(tmp_path, "--ctx-size", "256"):
        done = ask(env=KEY, status=2)
    assert "ranking by words" in done.stderr and "context size" in done.stderr

"""Random input must never crash, hang or leak. monkey.py makes longer runs."""
import pytest

import monkey
import rides
from conftest import DATA


def test_on_recordings():
    monkey.run(1, 1500, rides.DEMO)


def test_on_one_input_without_colour_or_unicode(tmp_path):
    monkey.run(2, 1000, rides.pair(tmp_path)[1:], {"LANG": "C", "NO_COLOR": "1"})


@pytest.mark.parametrize("name", ["missing-parent.zipkin.json", "clock-skew.otlp.json"])
def test_on_a_single_odd_request(name):
    monkey.run(3, 500, [DATA / "cases" / name])

import pytest

from exomemory.judge.rules import bulk
from exomemory.judge.rules.classifier import classify

TEXTS = [
    "Always run the tests",
    "昨日バグを直した",
    "We chose Go because it is simple",
    "The limit is 25 MB",
    "\0 \ud800",
]


def test_another_process_gives_the_same_answers():
    assert bulk._in_two_processes(TEXTS) == list(map(classify, TEXTS))


@pytest.mark.parametrize("python", [None, "/no/such/python"])
def test_answers_keep_their_order_with_or_without_a_second_process(monkeypatch, python):
    monkeypatch.setattr(bulk, "WORTH_A_PROCESS", 2)
    if python:
        monkeypatch.setattr("sys.executable", python)
    assert bulk.classify_all(TEXTS) == list(map(classify, TEXTS))

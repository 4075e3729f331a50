import os

import pytest

from exomemory import Exomemory


@pytest.fixture(autouse=True)
def without_waiting_for_the_disk(monkeypatch):
    """A sync only matters in a power cut, and these tests make thousands of commits."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def store(home):
    with Exomemory(home) as opened:
        yield opened

"""Every test runs in a scrubbed environment, with a temporary store, a fixed clock and no network."""

import os
import socket

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The store's path. It does not exist yet, and the working directory is outside any repository."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE", "EXOMEMORY_", "GIT_", "NO_COLOR", "FORCE_COLOR")):
            monkeypatch.delenv(name)
    for folder in ("user", "cwd"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("EXOMEMORY_HOME", str(tmp_path / "store"))
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-20")
    monkeypatch.chdir(tmp_path / "cwd")
    return tmp_path / "store"


@pytest.fixture(autouse=True)
def words_only(request, home, monkeypatch):
    """Embeddings are off, also in subprocesses, whether or not the extra is installed."""
    if not request.node.get_closest_marker("semantic"):
        monkeypatch.setenv("EXOMEMORY_EMBEDDING_MODEL", "none")


@pytest.fixture(autouse=True)
def loopback_only(request, monkeypatch):
    if request.node.get_closest_marker("semantic"):
        return
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost", "::1", None):
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)

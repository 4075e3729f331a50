"""Every test runs in a scrubbed environment, with a temporary store, a fixed clock and no network."""

import os
import socket

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CLOUDS = ("AWS_", "GOOGLE_", "GCLOUD_", "CLOUD_ML_", "AZURE_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The store's path. It does not exist yet, and the working directory is outside any repository."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE", "EXOMEMORY_", "GIT_", "NO_COLOR", "FORCE_COLOR", *CLOUDS)):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # a child would compile the whole package each time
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


@pytest.fixture
def m(home):
    """The public API, on the temporary store."""
    from exomemory import Exomemory

    with Exomemory() as memory:
        yield memory


@pytest.fixture
def waits(monkeypatch):
    """The waits for the API, which are noted instead of slept."""
    noted = []
    monkeypatch.setattr("exomemory.judge.model.api.sleep", noted.append)
    return noted


@pytest.fixture
def claude(home, waits, monkeypatch):
    """A dummy key, and a stand-in that answers the real SDK through respx."""
    from tests import standin

    monkeypatch.setenv("ANTHROPIC_API_KEY", standin.KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", standin.BASE_URL)
    model = standin.StandIn()
    with standin.mocked(lambda request: model.handle(request)):
        yield model


@pytest.fixture
def load(m, tmp_path):
    """Puts records in the store with no judge: knowledge of importance 5 unless they say otherwise."""
    from tests.support import write_jsonl

    def put(*records):
        plain = {"kind": "knowledge", "importance": 5}
        full = [plain | ({"text": record} if isinstance(record, str) else record) for record in records]
        assert m.import_from(write_jsonl(tmp_path / "load.jsonl", full)).added == len(full)
        return m.list(archived=True, all_projects=True)[-len(full) :]

    return put


@pytest.fixture
def shelf(home):
    """A store to put memories in and search, below the public API."""
    from exomemory.store.reader import Reader
    from tests.shelf import Shelf

    reader = Reader(home)
    yield Shelf(reader)
    reader.close()

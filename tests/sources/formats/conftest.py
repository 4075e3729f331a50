import pytest

from exomemory.sources.formats.detect import read


@pytest.fixture
def load(tmp_path):
    """Writes files and reads them: a dict as a folder, anything else as the one file of that name."""

    def load(content, name="CLAUDE.md"):
        root = tmp_path / f"input-{len(list(tmp_path.iterdir()))}"
        for path, data in (content if isinstance(content, dict) else {name: content}).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data.encode() if isinstance(data, str) else data)
        return read(root if isinstance(content, dict) else root / name)

    return load

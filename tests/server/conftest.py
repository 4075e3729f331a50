import asyncio

import pytest
from mcp import Client

from exomemory import server
from tests.support import repository


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = repository(tmp_path / "site").resolve()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def call():
    """Calls a tool through the SDK's client, and gives its text. `fails` says whether it must be an error."""
    built = server.build()

    async def ask(tool, arguments):
        async with Client(built) as client:
            return await client.call_tool(tool, arguments)

    def call(tool, *, fails=False, **arguments):
        result = asyncio.run(ask(tool, arguments))
        (block,) = result.content
        assert bool(result.is_error) == fails, block.text
        return block.text

    return call

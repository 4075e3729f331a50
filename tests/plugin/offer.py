"""What the real MCP server offers. `python -m tests.plugin.offer` writes it to plugin/tools.json."""

import asyncio
import json

from exomemory import server
from tests.support import ROOT

FILE = ROOT / "plugin" / "tools.json"


def offer():
    tools = asyncio.run(server.build().list_tools())
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    return {"instructions": server.INSTRUCTIONS, "tools": listed}


if __name__ == "__main__":
    FILE.write_text(json.dumps(offer(), indent=1) + "\n", encoding="utf-8")

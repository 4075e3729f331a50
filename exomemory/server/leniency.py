"""Arguments as models really send them, turned into what a tool's schema asks for."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import ValidationError

from exomemory.errors import Notice
from exomemory.recall.rendering import safe
from exomemory.server.call import warning
from exomemory.text.normalise import clip

_SEPARATORS = re.compile(r"[,、，\n]")
_NOTHING = ("", "null", "none")  # in place of a number, a flag, a choice or a list; as free text they are words
_SHOWN_CHARS = 60


class LenientServer(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        schema = next((tool.input_schema for tool in await self.list_tools() if tool.name == name), {})
        known = schema.get("properties", {})
        fitted = {key: fit(value, known[key]) for key, value in arguments.items() if key in known}
        try:
            result = await super().call_tool(name, {k: v for k, v in fitted.items() if v is not None}, context)
        except ToolError as error:
            if type(error) is ToolError and isinstance(error.__cause__, ValidationError):
                raise ToolError(f"Error executing tool {name}: {_faults(error.__cause__)} (bad_usage)") from error
            raise
        unknown = ", ".join(key for key, value in arguments.items() if key not in known and value is not None)
        if unknown and isinstance(result, CallToolResult) and isinstance(block := result.content[0], TextContent):
            notice = Notice("unknown_argument", f"ignored {unknown}; {name} takes {', '.join(known)}")
            block.text += f"\n{warning(notice)}"
        return result


def fit(value: Any, schema: dict[str, Any]) -> Any:
    """`value` in the form that `schema` describes, or None if it stands for no value. What cannot fit stays."""
    schema = next((option for option in schema.get("anyOf", ()) if option.get("type") != "null"), schema)
    wanted = schema.get("type")
    if wanted == "string" and "enum" not in schema:
        return str(value) if type(value) in (int, float) else value  # an id may be all digits
    if isinstance(value, str):
        word = unicodedata.normalize("NFKC", value).strip().lower()
        if word in _NOTHING:
            return None
        if wanted != "array":
            return value if wanted == "object" else word
    if wanted == "array" and value is not None:
        return [fit(item, schema.get("items", {})) for item in _items(value) if item is not None]
    return value


def _items(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    text = value.strip()
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError, RecursionError):
            return list(json.loads(text))
        text = text[1:-1]
    return [item for part in _SEPARATORS.split(text) if (item := part.strip().strip("'\""))]


def _faults(error: ValidationError) -> str:
    return "; ".join(
        f"{fault['loc'][0]} is required"
        if fault["type"] == "missing"
        else f"{fault['loc'][0]}: {fault['msg']}, not {clip(safe(repr(fault['input'])), _SHOWN_CHARS)}"
        for fault in error.errors()
    )

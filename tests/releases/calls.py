"""Runs the command lines on standard input with whichever exomemory is on the path, and prints what each gave.

`$N` in an argument stands for the id of the memory that call N saved. The last item is the release's interface.
"""

import asyncio
import contextlib
import inspect
import io
import json
import re
import sys

import exomemory
from exomemory import cli, server


def run(args, earlier):
    args = [re.sub(r"^\$(\d+)$", lambda n: earlier[int(n[1])]["output"]["memory"]["id"], arg) for arg in args]
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with contextlib.redirect_stdout(out):
        status = cli.main([*args, "--json"])
    out.seek(0)
    return {"status": status, "output": json.load(out)}


def interface():
    methods = inspect.getmembers(exomemory.Exomemory, inspect.isfunction)
    commands = {name: cli.exomemory.get_command(None, name) for name in cli.exomemory.list_commands(None)}
    return {
        "exports": dict.fromkeys(exomemory.__all__),
        "methods": {
            name: {p.name: [at * (p.kind is not p.KEYWORD_ONLY), repr(p.default)] for at, p in enumerate(parameters)}
            for name, method in methods
            if name == "__init__" or not name.startswith("_")
            for parameters in [inspect.signature(method).parameters.values()]
        },
        "flags": {
            name: {flag: None for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}
            for name, command in commands.items()
        },
        "tools": {
            tool.name: {name: name in tool.input_schema.get("required", ()) for name in tool.input_schema["properties"]}
            for tool in asyncio.run(server.build().list_tools())
        },
    }


if __name__ == "__main__":
    results = []
    for call in json.load(sys.stdin):
        results.append(interface() if call == "interface" else run(call, results))
    print(json.dumps(results))

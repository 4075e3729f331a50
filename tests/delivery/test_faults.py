"""Whatever a hook is given, it exits 0, prints JSON or nothing, and leaves the reason for `status`."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from exomemory.store.lock import Lock
from tests.delivery.driving import COMMAND, context, event, fire, noted, save, start
from tests.standin import StandIn, served
from tests.support import repository, run

HOOKS = ("session-start", "user-prompt")
FACT = "Postgres migrations need the --lock-timeout flag"


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize(
    "stdin", [b"", b"{not json", b"[1]", b"\xff\xfe\x00", b"[" * 100_000], ids=lambda b: repr(b[:9])
)
def test_a_bad_event_is_recorded(home, hook, stdin):
    save(FACT)
    assert (FACT in context(fire(hook, stdin))) == (hook == "session-start")
    error = noted(home, "hooks", "last_error")
    assert error["hook"] == hook
    assert "standard input" in error["message"]


def test_status_shows_the_reason_and_the_last_briefing():
    saved = save(FACT)
    fire("session-start", "")
    hooks = json.loads(run("status", "--json").stdout)["hooks"]
    assert "empty" in hooks["last_error"]["message"]
    assert (hooks["briefing"]["shown"], hooks["briefing"]["left_out"]) == ([saved.id], 0)


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("value", [None, 7, ["x"], "\ud800", "a\x00b", "x" * 100_000], ids=lambda v: ascii(v)[:9])
def test_fields_of_any_shape_are_survived(hook, value):
    save(FACT)
    output = fire(hook, json.dumps(dict.fromkeys(("session_id", "cwd", "source", "prompt"), value)))
    assert (FACT in context(output)) == (hook == "session-start")


@pytest.mark.parametrize("hook", ["tool-failure", "subagent-start"])
@pytest.mark.parametrize("value", [["x"], "\ud800\x00"], ids=["list", "bad text"])
def test_a_failure_or_subagent_of_any_shape_is_survived(hook, value):
    save(FACT, pin=True)
    fields = dict.fromkeys(("agent_id", "agent_type", "error"), value) | {"tool_input": {"command": value}}
    assert (FACT in context(fire(hook, json.dumps(fields)))) == (hook == "subagent-start")


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("stdin", ["", '{"prompt": "Postgres migrations"}'])
def test_a_missing_store_is_not_created(home, hook, stdin):
    assert "systemMessage" not in fire(hook, stdin)
    assert not home.exists()


def test_the_lock_is_never_waited_for(home):
    save(FACT)
    with Lock(home).hold():
        assert FACT in context(fire("user-prompt", event(prompt=FACT)))
        assert FACT in start()


def test_a_ledger_that_cannot_be_used_does_not_stop_the_briefing(home):
    save(FACT)
    (home / ".history" / "ledger.db").unlink(missing_ok=True)
    (home / ".history" / "ledger.db").mkdir()
    assert FACT in context(fire("user-prompt", event(prompt=FACT)))
    text = start()
    assert FACT in text
    assert "ledger.db" in text


def test_a_locked_ledger_does_not_stop_the_briefing(home, tmp_path):
    project = repository(tmp_path / "site")
    save(FACT, project)
    start()
    with closing(sqlite3.connect(home / ".history" / "ledger.db")) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert FACT in start(cwd=str(project))


def test_a_store_that_cannot_be_read_is_not_called_empty(home):
    save(FACT)
    (home / ".format").write_text("99\n")
    output = fire("session-start", event())
    assert "upgrade exomemory" in output["systemMessage"]
    assert "does not mean that it is empty" in context(output)
    assert fire("user-prompt", event(prompt=FACT)) == {}


def test_an_unknown_hook_a_bad_clock_and_a_closed_output_exit_0(home):
    save(FACT)
    assert fire("no-such-hook", event()) == {}
    assert "no-such-hook" in noted(home, "hooks", "last_error")["message"]
    assert "EXOMEMORY_NOW" in fire("session-start", event(), EXOMEMORY_NOW="soon")["systemMessage"]
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([*COMMAND, "session-start"], input=event().encode(), stdout=writing).returncode == 0
    os.close(writing)


@pytest.mark.parametrize("hook", [*HOOKS, "tool-failure", "subagent-start"])
def test_hooks_import_nothing_heavy_and_call_no_model(hook):
    save(FACT, pin=True)
    stdin = event(prompt=FACT, tool_input={"command": "migrate"}, error=FACT)
    program = (
        "import os, sys; from exomemory.__main__ import main; "
        "os._exit = lambda status: print(*sys.modules, file=sys.stderr); main()"
    )
    with served(model := StandIn()) as env:
        command = [sys.executable, "-c", program, "hook", hook]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=os.environ | env)
    assert FACT in done.stdout
    assert model.calls == 0
    modules = set(done.stderr.split())
    packages = {name.partition(".")[0] for name in modules if not name.startswith(("_", "sitecustomize"))}
    assert packages - sys.stdlib_module_names <= {"exomemory", "Stemmer", "cython_runtime"}
    assert not packages & {"subprocess", "tomllib", "logging", "asyncio", "socket", "tempfile", "dataclasses"}
    heavy = (
        "cli",
        "server",
        "judge",
        "pipeline",
        "service.facade",
        "service.workspace",
        "store.store",
        "store.index.indexer",
    )
    assert not modules & {f"exomemory.{name}" for name in heavy}

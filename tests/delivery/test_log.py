"""The log of what Claude was given."""

import json
from datetime import timedelta

import pytest

from exomemory.delivery.hook_context import HookContext
from exomemory.store import delivery_log
from exomemory.store.delivery_log import Delivery
from tests.support import TODAY, run

FACT = "Postgres migrations need the --lock-timeout flag"
ASKED = "Why do the Postgres migrations hit a lock timeout?"


def fire(name, **fields):
    with HookContext(name, {"session_id": "one"} | fields) as hook:
        return hook.answer()


def stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def delivered(days_ago, **fields):
    return Delivery(f"{TODAY - timedelta(days_ago)}T09:00:00", "one", "prompt", ["a"], 300, tokens=100)._replace(
        **fields
    )


@pytest.fixture
def fact(m):
    return m.remember(FACT, kind="knowledge").memory


def test_each_delivery_is_listed_newest_first_and_silence_is_not(m, fact):
    stash = m.remember("Stashes are shared", triggers=[{"command": "git stash"}]).memory
    given = fire("user-prompt", prompt=ASKED)
    fire("user-prompt", prompt="Suggest a glaze")
    fire("pre-tool", tool_name="Bash", tool_input={"command": "git stash"})
    fire("session-start", session_id="two")
    start, stop, prompt = json.loads(run("log", "--json").stdout)["deliveries"]
    assert (start["moment"], start["session"], set(start["ids"])) == ("start", "two", {fact.id, stash.id})
    assert (stop["moment"], stop["ids"], stop["about"]) == ("action", [stash.id], "git stash")
    assert (prompt["ids"], prompt["chars"], prompt["about"]) == ([fact.id], len(given.text), ASKED)
    assert [each.moment for each in m.log(id=fact.id[:5], session="one")] == ["prompt"]
    assert all(part in run("log").stdout for part in (FACT, ASKED, "STOPPED", "2 notes given, 1 call stopped"))


def test_a_secret_in_a_prompt_is_masked_even_where_the_prompt_is_cut(home, fact):
    token = "ghp_" + "a1B2c3" * 6
    for padding in (0, 85):
        assert fire("user-prompt", prompt=f"{ASKED} {'.' * padding} {token}", session_id=str(padding)).ids
    assert b"ghp_" not in stored(home)


def test_erase_clears_a_memory_and_its_words_from_the_log(home, m, fact):
    long = m.remember(f"The vault code of the Osaka branch is in the blue binder {'on the shelf ' * 20}").memory
    fire("session-start")
    delivery_log.append(home, delivered(0, about=f"Please note: {long.text[:70]}…"))
    assert fire("user-prompt", prompt="Where is the vault code of the Osaka branch?", session_id="two").ids
    m.erase(long.id)
    assert b"Osaka" not in stored(home)
    assert sorted(list(each.ids) for each in m.log()) == sorted([[fact.id], ["a"]])


def test_it_can_be_switched_off(m, fact):
    assert "The log is off" in run("log", "--off").stdout
    assert fire("user-prompt", prompt=ASKED).ids
    assert m.log() == []
    assert "the log is off" in run("status").stdout


def test_it_keeps_thirty_days_and_status_counts_seven(home, m, fact):
    for days_ago in (30, 29, 7, 6, 0):
        delivery_log.append(home, delivered(days_ago))
    assert len(m.log()) == len(list((home / delivery_log.FOLDER).iterdir())) == 4
    assert "2 notes given, 0 calls stopped, 0 briefings, about 200 tokens" in run("status").stdout


def test_a_busy_day_keeps_its_latest_within_the_size_limit(home, m, monkeypatch):
    monkeypatch.setattr(delivery_log, "FILE_BYTES", 2000)
    for number in range(200):
        delivery_log.append(home, delivered(0, chars=number))
    kept = [each.chars for each in m.log()]
    assert kept == list(range(199, 199 - len(kept), -1))
    assert 2000 < len(stored(home / delivery_log.FOLDER)) < 4500


def test_a_broken_line_or_an_unwritable_log_spoils_nothing_else(home, m, fact):
    delivery_log.append(home, delivered(0))
    (file,) = (home / delivery_log.FOLDER).iterdir()
    file.write_bytes(file.read_bytes() + b'\n[1]\n7\n{"time": "20\xff')
    fire("user-prompt", prompt=ASKED)
    assert len(m.log()) == 2
    file.unlink()
    file.mkdir()
    assert FACT in fire("user-prompt", prompt=ASKED, session_id="two").text
    assert "cannot write" in run("status").stdout

import json
import shlex
from pathlib import Path

import pytest

from exomemory import ExomemoryError, InputError, cli
from tests.delivery.test_actions import SQL, STASH, bash
from tests.transcripts.writing import tool, write

PORT = "The staging gateway listens on port 8443 behind haproxy"
COMPACTION = {"type": "system", "subtype": "compact_boundary"}


def stash():
    return tool("Bash", given={"command": "git stash"})


@pytest.fixture
def notes(load):
    return load(STASH, SQL, PORT, *(f"Parcel {n} left the depot" for n in range(150)))[:3]


def moments(replayed):
    return [(each.moment, *each.ids) for each in replayed.deliveries[::-1] if each.moment != "start"]


def test_it_shows_what_would_have_been_given_and_stopped(m, notes):
    stashes, frozen, port = (note.id for note in notes)
    read = tool("Read", given={"file_path": str(Path("db/a.sql").resolve())})
    write("Thanks", "Which port does the staging gateway listen on behind haproxy?", *stash(), *stash(), *read)
    write(COMPACTION, *stash())
    replayed = m.replay()
    assert (replayed.conversations, replayed.prompts, replayed.tool_calls) == (1, 2, 4)
    assert [each for each in moments(replayed) if each[0] != "prompt" or port in each] == [
        ("prompt", port),
        ("action", stashes),
        ("read", frozen),
        ("action", stashes),
    ]
    assert replayed.deliveries[0].time.startswith("2026-12-01") and replayed.tokens_per_conversation > 100


def test_it_changes_nothing(m, notes, home):
    write("Which port does the staging gateway listen on?", *stash(), session="one")

    def files():
        paths = (path for path in home.rglob("*") if path.is_file() and "index.db" not in path.name)
        return {path: path.read_bytes() for path in paths}

    before = files()
    assert m.replay().to_json() == m.replay().to_json()
    assert files() == before and bash("git stash").deny


@pytest.mark.parametrize("noisiest", ["noisiest_notes", "noisiest_triggers"])
def test_the_commands_that_it_offers_do_quiet(m, notes, capsys, noisiest):
    for session in "abc":
        write(*stash(), session=session)
    assert cli.main(["replay", "--json"]) == 0
    [noise] = json.loads(capsys.readouterr().out)[noisiest]
    cli.main(["replay"])
    assert noise["times"] == 3 and noise["quiet"] in capsys.readouterr().out
    assert cli.main(shlex.split(noise["quiet"])[1:]) == 0
    assert moments(m.replay()) == []


def test_broken_transcript_is_skipped_and_one_from_elsewhere_is_read_as_this_projects(m, notes, tmp_path):
    edit = tool("Edit", given={"file_path": "/somewhere/app/db/a.sql", "new_string": "x"})
    write(*edit, folder=Path("/somewhere/app"), to=tmp_path / "old/good.jsonl")
    (tmp_path / "old/bad.jsonl").write_bytes(b'\xff\x00 no\n{"type": "user", "mess')
    assert moments(m.replay(tmp_path / "old")) == [("action", notes[1].id)]
    assert [("bad.jsonl" in notice.message, notice.code) for notice in m.warnings] == [(True, "lines_skipped")]


def test_it_says_why_there_is_nothing_to_replay(m, home, monkeypatch):
    assert m.replay().prompts == 0 and m.warnings[0].code == "no_transcripts"
    assert not home.exists()
    Path("other.jsonl").write_text('{"text": "a memory"}\n')
    assert m.replay("other.jsonl").conversations == 0 and "holds no prompt" in m.warnings[0].message
    with pytest.raises(InputError, match="does not exist"):
        m.replay("nowhere")
    monkeypatch.setenv("EXOMEMORY_OFF", "1")
    with pytest.raises(ExomemoryError, match="off"):
        m.replay()

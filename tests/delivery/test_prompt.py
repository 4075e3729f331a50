from contextlib import closing

import pytest

from exomemory import Exomemory
from exomemory.store.state.ledger import Ledger
from tests.delivery.driving import context, event, fire, prompt, save, start
from tests.support import markdown, repository, write_jsonl

FACT = "Postgres migrations need the --lock-timeout flag"
ASKED = "Why do the Postgres migrations hit a lock timeout?"


@pytest.fixture(autouse=True)
def store(home, tmp_path):
    records = [{"text": f"Parcel {n} left the depot", "kind": "knowledge", "importance": 3} for n in range(40)]
    with Exomemory() as memory:
        memory.import_from(write_jsonl(tmp_path / "notes.jsonl", records))
    save(FACT)


def test_a_memory_is_added_once_in_each_conversation_and_that_is_no_use(home):
    before = markdown(home)
    output = fire("user-prompt", event(prompt=ASKED))
    assert output["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert FACT in context(output)
    assert prompt(ASKED) == ""
    assert FACT in prompt(ASKED, session_id="two")
    assert markdown(home) == before


@pytest.mark.parametrize("text", ["ok, go ahead", "Suggest a glaze for a pottery kiln", f"/exomemory:recall {ASKED}"])
def test_nothing_is_added_without_cause(text):
    assert fire("user-prompt", event(prompt=text)) == {}


def test_at_most_three_are_added():
    for service in ("billing", "search", "mail", "audit"):
        save(f"{FACT} in {service}")
    assert 1 <= prompt(ASKED).count("\n- [") <= 3


def test_what_the_briefing_held_is_not_added_again():
    assert FACT in start()
    assert prompt(ASKED) == ""


def test_a_compacted_conversation_may_be_told_again_and_a_resumed_one_not(tmp_path):
    records = [{"text": f"Crate {n} was weighed", "kind": "decision", "importance": 9} for n in range(300)]
    with Exomemory() as memory:
        memory.import_from(write_jsonl(tmp_path / "more.jsonl", records))
    assert FACT in prompt(ASKED)
    assert FACT not in start(source="resume")
    assert prompt(ASKED) == ""
    start(source="compact")
    assert FACT in prompt(ASKED)


def test_it_can_be_switched_off(home):
    (home / "config.toml").write_text("prompt_recall = false\n")
    assert prompt(ASKED) == ""


def test_another_projects_memory_is_never_added(tmp_path):
    own, other = repository(tmp_path / "own"), repository(tmp_path / "other")
    save("The thumbnailer ignores EXIF rotation", own)
    assert prompt("Fix EXIF rotation in the thumbnailer", cwd=str(other)) == ""
    assert "EXIF" in prompt("Fix EXIF rotation in the thumbnailer", cwd=str(own))


@pytest.mark.parametrize("encoding", ["cp932", "cp1252"])
def test_utf8_arrives_intact_whatever_the_console_uses(encoding):
    text = '表示 "ソース" 🙂 の切替は管理画面の開発者メニューにある'
    save(text)
    assert text in context(fire("user-prompt", event(prompt=text), PYTHONIOENCODING=encoding))
    assert text in context(fire("session-start", event(), PYTHONIOENCODING=encoding))


def test_only_the_latest_conversations_are_kept(home):
    with closing(Ledger(home, [])) as ledger:
        ledger.put("conversations", {f"old {n}": {"shown": ["abc"]} for n in range(150)})
        prompt(ASKED)
        assert list(ledger.items("conversations")) == [*(f"old {n}" for n in range(51, 150)), "one"]

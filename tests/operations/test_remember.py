import datetime
import time

import pytest

from exomemory import Exomemory, InputError
from tests.standin import encodes
from tests.support import markdown, repository, write_jsonl


def texts(memories):
    return [memory.text for memory in memories]


def test_the_same_note_five_times_is_one_memory(m, claude):
    actions = [m.remember("Use tabs in Makefiles").action for _ in range(5)]
    assert actions == ["added"] + ["duplicate"] * 4
    assert (len(m.list()), claude.calls) == (1, 1)


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        ("", {}, "empty_text"),
        (" \n\u3000", {}, "empty_text"),
        ("x" * 100_001, {}, "too_long"),
        ("x", {"kind": "poem"}, "bad_kind"),
        ("x", {"importance": 11}, "bad_importance"),
        ("x", {"date": "03/04/2026"}, "bad_date"),
        ("x", {"date": "2026-02-30"}, "bad_date"),
        ("x", {"replaces": "nope"}, "unknown_id"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_and_writes_nothing(m, home, text, options, code):
    with pytest.raises(InputError) as refusal:
        m.remember(text, **options)
    assert refusal.value.code == code
    assert not home.exists()


def test_what_the_user_sets_beats_the_model(m, claude):
    claude.script = [encodes(kind="episode", importance=1, keywords_ja=["配備"])]
    saved = m.remember("Deploy by hand", kind="decision", importance=9).memory
    assert (saved.kind, saved.importance, saved.keywords, claude.calls) == ("decision", 9, ("配備",), 1)


def test_remembering_again_can_pin_and_refile(m):
    first = m.remember("Ship on Tuesdays").memory
    again = m.remember("Ship on  Tuesdays.", kind="decision", pin=True)
    assert (again.action, again.memory.id, again.memory.kind, again.memory.pinned) == (
        "duplicate",
        first.id,
        "decision",
        True,
    )


def test_the_same_episode_on_another_day_is_another_event(m):
    for day in ("2026-12-01", "2026-12-02"):
        assert m.remember("The disk filled up", kind="episode", date=day).action == "added"


def test_a_forgotten_text_can_be_remembered_anew(m):
    old = m.forget(m.remember("Ship on Tuesdays").memory.id)
    assert m.remember("Ship on Tuesdays").memory.id != old.id
    assert [memory.status for memory in m.list(archived=True)] == ["forgotten", "active"]


def test_a_replacement_comes_first_however_used_the_old_fact_was(m, load):
    (old,) = load({"text": "CI runs on Node 20", "date": "2026-03-02", "refs": 40, "importance": 10})
    new = m.remember("CI runs on Node 22", date="2026-06-01", replaces=old.id)
    assert new.action == "replaced"
    assert texts(hit.memory for hit in m.recall("CI Node")) == ["CI runs on Node 22"]
    assert m.recall("CI Node", archived=True)[0].memory.id == new.memory.id
    assert (m.show(old.id).status, m.show(old.id).replaced_by) == ("superseded", new.memory.id)
    with pytest.raises(InputError, match="already superseded"):
        m.remember("CI runs on Node 24", replaces=old.id)


@pytest.mark.parametrize(
    "notes",
    [
        ["The worker reads from the jobs queue", "The worker also writes audit rows"],
        ["Cache TTL is 60 s", "Cache TTL is 600 s", "金曜はデプロイする", "金曜はデプロイしない"],
    ],
)
def test_likeness_alone_never_drops_a_fact(m, notes):
    for note in notes:
        m.remember(note)
    m.maintain()
    assert texts(m.list()) == notes


def test_a_reworded_repeat_is_kept_in_the_archive(m, claude, load):
    (stored,) = load("Deploys are frozen during the last week of December")
    claude.script = [encodes(relation="repeats")]
    again = m.remember("The last week of December is a deploy freeze")
    assert (again.action, again.memory.id, claude.calls) == ("duplicate", stored.id, 1)
    assert [(memory.status, memory.replaced_by) for memory in m.list(archived=True)][1] == ("merged", stored.id)


def test_a_false_repeat_does_not_lose_the_new_value(m, claude, load):
    load("Cache TTL is 60 s")
    claude.script = [encodes(relation="repeats")]
    assert m.remember("Cache TTL is 600 s").action == "added"
    assert (len(m.list()), claude.calls) == (2, 1)


def test_an_older_note_never_replaces_a_newer(m, claude, load):
    load("CI runs on Node 22")
    claude.script = [encodes(relation="replaces")]
    assert m.remember("CI runs on Node 20", date="2026-03-01").action == "added"
    assert ([notice.code for notice in m.warnings], len(m.list()), claude.calls) == (["verdict_refused"], 2, 1)


def test_the_model_cannot_retire_a_memory_it_was_not_shown(m, claude, load):
    (other,) = load("鍵は四半期ごとに交換する")
    claude.script = [
        lambda data: {"notes": [encodes()(data)["notes"][0] | {"relation": "replaces", "related_id": other.id}]}
    ]
    assert m.remember("CI runs on Node 20").action == "added"
    assert (m.show(other.id).status, claude.calls) == ("active", 1)


def test_replacing_a_pinned_memory_waits_for_consent(m, claude, load):
    (old,) = load({"text": "CI runs on Node 20", "pinned": True, "date": "2026-03-01"})
    claude.script = [encodes(relation="replaces")]
    assert m.remember("CI runs on Node 22").action == "added"
    (proposal,) = m.review().proposals
    m.review(accept=[proposal.id])
    assert (texts(m.list()), m.show(old.id).status, claude.calls) == (["CI runs on Node 22"], "superseded", 1)


def test_only_a_preference_that_holds_everywhere_becomes_global(claude, tmp_path):
    claude.script = [encodes(kind="preference", everywhere=True), encodes(kind="knowledge", everywhere=True)]
    with Exomemory(cwd=repository(tmp_path / "repo")) as m:
        assert m.remember("Answer briefly").memory.project is None
        assert m.remember("The port is 4000").memory.project
    assert claude.calls == 2


def test_a_memory_is_dated_in_the_users_time_zone(m, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-03-31T15:30:00+00:00")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        saved = m.remember("Just after midnight").memory
    time.tzset()
    assert saved.date == datetime.date(2026, 4, 1)
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-04-01T00:30:00+09:00")
    monkeypatch.delenv("TZ", raising=False)
    assert m.remember("Also after midnight").memory.date == datetime.date(2026, 4, 1)


def test_curating_moves_one_memory_and_can_be_undone(home, tmp_path):
    with Exomemory(cwd=repository(tmp_path / "repo")) as m:
        m.import_from(write_jsonl(tmp_path / "in.jsonl", [{"text": "The port is 4000"}]))
        (saved,) = m.list()
        before = markdown(home)
        assert m.pin(saved.id[:4]).pinned
        assert not m.unpin(saved.id).pinned
        assert m.move(saved.id, global_=True).project is None
        assert m.move(saved.id, global_=False).project == saved.project
        assert m.edit(saved.id, "The port is 4001").title == "The port is 4001"
        assert (m.forget(saved.id).status, m.list()) == ("forgotten", [])
        assert m.restore(saved.id).status == "active"
        for _ in range(7):
            m.undo()
    assert markdown(home) == before


def test_a_known_episode_that_replaces_a_lasting_fact_lasts_too(m, load):
    old, _ = load("CI runs on Node 20", {"text": "CI runs on Node 22", "kind": "episode"})
    saved = m.remember("CI runs on Node 22", replaces=old.id, tags=["ci"]).memory
    assert (saved.kind, saved.tags) == ("knowledge", ("ci",))


def test_the_same_words_under_a_heading_are_not_the_same_note(m, load):
    load({"title": "Deprecated, do not follow", "text": "Deploy with make ship"})
    assert m.remember("Deploy with make ship").action == "added"


def test_a_text_with_a_password_is_saved_once(m):
    actions = [m.remember("Log in to postgres://app:Xk29vLq8zz@db.example/app").action for _ in range(3)]
    assert (actions, len(m.list())) == (["added", "duplicate", "duplicate"], 1)

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from exomemory.background import consent, jobs
from exomemory.doctor.status import status as whole_status
from exomemory.memory import JudgedBy
from exomemory.workspace import Workspace
from tests import standin
from tests.background.mod import answers
from tests.support import repository
from tests.transcripts import writing

PORT, CACHE = "The dev port is 4000", "Thumbnails are cached for a week"
TWINS = ["Deploys go out from the release branch", "We deploy from the release branch"]
MERGED = "We deploy from the release branch: deploys go out from it"
RULE = "don't bother with Safari, the warehouse tablets only run Chrome"
OTHER_RULE = "we keep every invoice for seven years"
LABELLED = {"judged_by": "claude", "cues": ["a cue"]}


def by(m):
    return [memory.judged_by for memory in m.list()]


def status(m):
    with Workspace(m.home).once() as work:
        return whole_status(work)


def sent(talk):
    return "\n".join(request["prompt"] for request in talk.model.requests)


def replying(**by_list):
    return lambda data: next((reply(data) for name, reply in by_list.items() if name in data), None) or answers(data)


def says(text, day="2026-12-21", session="earlier"):
    writing.write(writing.user(text, day=day), writing.claude_says("Done.", day=day), session=session)


@pytest.fixture
def twins(m, begin):
    """Two notes that say the same, and a model that merges them."""
    for text in TWINS:
        m.remember(text, kind="knowledge", importance=5)
    talk = begin()
    talk.model.default = replying(groups=standin.merges(MERGED))
    return talk


def test_a_new_note_is_labelled_once_and_the_user_is_told_how_to_undo_it(m, talk):
    assert talk.work() == 0
    m.remember(PORT)
    assert talk.work() == 1
    assert (m.list()[0].cues, by(m)) == (("when is this needed",), [JudgedBy.CLAUDE])
    assert [line["text"] for line in talk.said("show")] == ["Labelled 1 memory (to undo, tell Claude “undo r2”)."]
    assert (talk.work(after=5), talk.work(after=86_400)) == (0, 0)


def test_a_bare_undo_passes_over_its_runs_and_what_is_undone_by_id_stays_undone(m, talk, begin):
    m.remember(PORT)
    talk.work()
    m.undo("r2")
    assert (begin().work(), by(m)) == (0, [JudgedBy.RULES])
    m.remember(CACHE)
    talk.work()
    m.undo()
    assert [memory.text for memory in m.list()] == [PORT]


def test_an_edited_followed_note_is_judged_again(m, talk, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "port.md").write_text(f"---\nname: port\ndescription: The port\n---\n{PORT}\n")
    m.follow(folder)
    assert talk.work() == 1
    (folder / "port.md").write_text(f"---\nname: port\ndescription: The port\n---\n{PORT}\nThe admin port is 4100\n")
    assert talk.work() == 1
    assert "4100" in talk.model.requests[-1]["prompt"]


def test_a_large_folder_is_labelled_in_one_run_and_a_failure_keeps_what_was_done(m, load, talk, begin):
    load(*(f"Kiln {n} is fired at {n}0 degrees. " * 150 for n in range(50)))
    talk.model.script = [answers] * 6 + [standin.failure(500)] * 9
    talk.work()
    done = sum(bool(memory.cues) for memory in m.list())
    assert 0 < done < 50
    following = begin()
    following.work()
    asked = [note for request in following.model.requests for note in json.loads(request["prompt"]).get("notes", [])]
    assert (len(asked), all(memory.cues for memory in m.list())) == (50 - done, True)
    assert [run.command for run in m.history()].count("background") == 2


def test_a_merge_has_its_second_reading_in_a_request_of_its_own(m, twins):
    twins.work()
    assert [next(iter(twins.model.data(n))) for n in (-2, -1)] == ["groups", "checks"]
    assert [memory.text for memory in m.list()] == [MERGED]
    assert "merged 1 memory" in twins.said("show")[0]["text"].lower()


def test_a_second_reading_that_failed_is_made_up_for(m, twins):
    good = twins.model.default
    twins.model.default = lambda data: standin.failure(500) if "checks" in data else good(data)
    twins.work()
    assert len(m.list()) == 2
    twins.model.default = good
    twins.work(after=61)
    assert ([memory.text for memory in m.list()], m.review().proposals) == ([MERGED], [])


def test_a_replacement_waits_for_the_user(m, talk):
    old = m.remember("The newsletter goes out on Tuesdays", kind="knowledge", importance=5)
    new = m.remember("The newsletter goes out on Thursdays now", kind="knowledge", importance=5)
    update = {"outdated": [old.memory.id], "current": new.memory.id, "reason": "moved"}
    talk.model.default = replying(groups=lambda data: {"duplicates": [], "updates": [update]})
    talk.work()
    assert (len(m.list()), len(m.review().proposals)) == (2, 1)
    assert "1 proposal(s) wait" in talk.said("show")[0]["text"]
    assert talk.work(after=5) == 0


def test_the_monthly_run_is_finished(m, load, home, talk, monkeypatch):
    load(*({"text": text, "project": "example.org/other"} | LABELLED for text in TWINS))
    talk.model.default = replying(groups=standin.merges(MERGED))
    assert talk.work() == 0  # another project's notes wait for it
    monkeypatch.setenv("EXOMEMORY_NOW", "2027-02-20")
    jobs.maintain_if_due(home)
    assert status(m)["maintenance"]["unattended"]["pending"]
    talk.work()
    assert [memory.text for memory in m.list(all_projects=True)] == [MERGED]
    assert status(m)["maintenance"]["unattended"]["pending"] == 0


def test_what_a_closed_conversation_left_is_learned_but_nothing_from_before_the_consent(m, talk, begin):
    repository(Path.cwd())
    says(OTHER_RULE, day="2026-12-01", session="old")
    says(RULE)
    talk.model.default = writing.learns(writing.lesson(RULE), otherwise=answers)
    talk.work()
    assert [memory.text for memory in m.list()] == [RULE]
    assert OTHER_RULE not in sent(talk)
    (line,) = talk.said("show")
    assert re.fullmatch(r"Learned “don't bother with Safari.*” \(to undo, tell Claude “undo r1”\)\.", line["text"])
    assert m.list()[0].cues
    m.undo("r1")
    assert (begin().work(), m.list()) == (0, [])


def test_earlier_conversations_are_read_once_the_user_agrees_to_that_too(home, talk):
    says(OTHER_RULE, day="2026-12-01")
    talk.work()
    consent.decide(home, on=True, earlier=True)
    talk.work()
    assert OTHER_RULE in sent(talk)


def test_a_conversation_that_withheld_consent_is_not_learned_from(home, talk, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21")
    monkeypatch.setenv("EXOMEMORY_BACKGROUND_JUDGE", "0")
    assert not consent.at_start(home, "private", attended=True)
    monkeypatch.delenv("EXOMEMORY_BACKGROUND_JUDGE")
    assert consent.at_start(home, "private", attended=True)  # it is resumed
    says(RULE, session="private")
    says(OTHER_RULE)
    talk.work()
    assert (RULE in sent(talk), OTHER_RULE in sent(talk)) == (False, True)


def test_it_learns_when_the_conversation_goes_quiet_or_is_compacted(talk):
    talk.work()
    says(RULE, session="this")
    talk.tell("turn-end")
    assert (talk.work(after=30), talk.work(after=31)) == (0, 1)
    says(OTHER_RULE, session="this")
    talk.tell("turn-end")
    assert talk.work(after=120) == 0  # too soon after the last time
    talk.tell("compact")
    assert talk.work() == 1
    assert OTHER_RULE in talk.model.requests[-1]["prompt"]
    says("the night shift has no access to the office", session="this")
    talk.tell("turn-end")
    assert (talk.work(after=1700), talk.work(after=101)) == (0, 1)


@pytest.mark.parametrize("reply", [standin.failure(529), "not JSON", "", {"notes": [{"id": "another"}]}])
def test_after_a_failure_it_waits_a_minute_and_then_longer(m, talk, reply):
    m.remember(PORT)
    talk.model.script = [reply, reply]
    assert [talk.work(after=seconds) for seconds in (0, 59, 2, 119)] == [1, 0, 1, 0]
    assert m.background()["state"] in ("api_error", "invalid_reply")
    assert (talk.work(after=2), by(m)) == (1, [JudgedBy.CLAUDE])
    assert m.background()["state"] == "nothing_new"
    assert not status(m)["judge"]["failing"]  # that is the API's record


def test_a_note_that_never_gets_an_answer_is_left_for_the_next_conversation(m, talk, begin):
    m.remember(PORT)
    talk.model.default = {"notes": []}
    assert [talk.work(after=4000) for _ in range(5)] == [1, 1, 1, 0, 0]
    assert ["keeps failing" in line["text"] for line in talk.said("show")] == [True]
    assert (begin().work(), by(m)) == (1, [JudgedBy.CLAUDE])


def test_the_daily_budget_holds_across_conversations(m, talk, begin, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_BUDGET_USD", "0.01")
    talk.usage = lambda request, text: {"input_tokens": 95_000, "output_tokens": 200}
    m.remember(PORT)
    talk.work()
    m.remember(CACHE)
    assert begin().work() == 0
    state = m.background()
    assert (state["state"], state["today_calls"], state["today_tokens"]) == ("budget_reached", 1, 95_200)


def test_the_older_haiku_of_the_clouds_is_counted_at_its_own_price(m, talk):
    talk.resolved = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
    m.remember(PORT)
    talk.work()
    assert status(m)["spend"]["today_usd"] == pytest.approx(0.002)


def test_it_pauses_near_the_plans_limit_until_that_is_reset(m, talk):
    m.remember(PORT)
    talk.limits = [{"kind": "five_hour", "percentUsed": 93.5, "resetsAt": "2999-01-01T00:00:00Z"}]
    talk.tell("start")
    assert talk.work() == 0
    assert "93.5% of your plan's five-hour limit" in m.background()["reason"]
    talk.limits[0]["resetsAt"] = "2020-01-01T00:00:00Z"
    talk.tell("start")
    assert talk.work(after=61) == 1


def test_two_conversations_do_not_ask_the_same_thing(m, talk, begin):
    m.remember(PORT)
    other, meanwhile = begin(), []
    talk.model.default = lambda data: meanwhile.append((other.work(), m.background()["state"])) or answers(data)
    assert (talk.work(), meanwhile, other.work()) == (1, [(0, "working")], 0)


def test_a_reply_about_a_note_that_has_since_changed_is_not_applied(m, talk):
    note = m.remember(PORT).memory
    talk.model.script = [lambda data: m.edit(note.id, CACHE) and standin.encodes(cues=["port"])(data)]
    talk.work()
    talk.work()
    assert [(memory.text, memory.cues) for memory in m.list()] == [(CACHE, ("when is this needed",))]


def test_switching_it_off_stops_a_round_and_ends_the_child(m, home, twins):
    twins.model.script = [lambda data: consent.decide(home, on=False) or answers(data)]
    assert twins.work() == 1
    twins.seconds += 61
    assert not twins.worker.work()


def test_nothing_is_sent_where_memory_is_off(m, talk, monkeypatch):
    m.remember(PORT)
    monkeypatch.setenv("EXOMEMORY_OFF", "1")
    assert talk.work() == 0


def test_a_request_has_a_closed_schema_and_gives_it_in_words_until_it_is_enforced(twins):
    twins.work()
    first, second = twins.model.requests[:2]
    objects = [part for part in (first["schema"], *first["schema"]["$defs"].values()) if "properties" in part]
    assert {part["additionalProperties"] for part in objects} == {False}
    assert ("this JSON schema" in first["system"], "this JSON schema" in second["system"]) == (True, False)


def test_a_killed_child_loses_nothing_and_needs_no_sdk(m, home, begin):
    m.remember(PORT)
    command = [sys.executable, "-X", "importtime", "-m", "exomemory.background", "attended"]
    with (
        (home.parent / "imports").open("w+") as imports,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=imports) as child,
    ):
        child.stdin.write(b'{"type": "start", "session": "killed", "turn": 0, "limits": []}\n')
        child.stdin.flush()
        assert PORT in json.loads(child.stdout.readline())["request"]["prompt"]
        child.kill()
    imported = {line.rpartition("|")[2].strip() for line in (home.parent / "imports").read_text().splitlines()}
    assert ("pydantic" in imported, "anthropic" in imported) == (True, False)
    assert (begin().work(), by(m)) == (1, [JudgedBy.CLAUDE])

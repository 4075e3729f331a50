import asyncio
import os
import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from exomemory import Exomemory
from exomemory.judge.requests import prompt_of
from exomemory.recall.rendering import units
from tests.delivery.driving import listed, save
from tests.plugin.offer import offer
from tests.standin import StandIn, served
from tests.support import markdown, repository, write_jsonl

TOKEN = "ghp_" + "a1B2" * 9


def test_the_tools_and_their_arguments_are_those_promised():
    schemas = {tool["name"]: tool["inputSchema"] for tool in offer()["tools"]}
    assert {name: " ".join(schema["properties"]) for name, schema in schemas.items()} == {
        "remember": "text kind importance title tags keywords_en keywords_ja everywhere replaces date pin "
        "summary cues expires triggers",
        "recall": "query limit archived all_projects part",
        "update": "id text kind importance pin everywhere expires triggers mute",
        "forget": "id",
        "share": "id even_global",
        "setup": "import_auto_memory follow_auto_memory follow_repository background_judge picks learn_earlier",
        "maintain": "dry_run",
        "submit_verdicts": "ticket reply",
        "consolidate": "path apply accept",
        "learn": "dry_run",
        "review": "accept reject",
        "undo": "run",
    }
    assert schemas["remember"]["required"] == ["text"]


def test_the_rubric_is_the_one_that_the_api_gets():
    prompt = prompt_of("encode").text
    described = offer()["tools"][0]["inputSchema"]["properties"]
    costs = re.findall(r"^\| (\d+-\d+) \| (.+?) \|", prompt, re.M)
    kinds = re.findall(r"^- `(episode|knowledge|decision|preference)`: ([^:.]+)", prompt, re.M)
    assert (len(costs), len(kinds)) == (5, 4)
    assert all(f"{score}: {cost}." in described["importance"]["description"] for score, cost in costs)
    assert all(f"{kind}: {meaning}" in described["kind"]["description"] for kind, meaning in kinds)


def test_any_client_can_use_the_command_over_standard_io(project):
    text = """$(rm -rf x) "表示" it's 🙂"""
    env = {name: value for name, value in os.environ.items() if name != "CLAUDE_PROJECT_DIR"}
    command = {"command": sys.executable, "args": ["-m", "exomemory", "mcp"], "cwd": project}

    async def talk():
        async with Client(StdioServerParameters(**command, env=env | {"PYTHONIOENCODING": "cp1252"})) as client:
            await client.call_tool("remember", {"text": text})
            return await client.call_tool("recall", {"query": "表示"})

    assert text in asyncio.run(talk()).content[0].text
    assert [(memory.text, bool(memory.project)) for memory in listed(project)] == [(text, True)]


def test_text_alone_is_enough_and_the_fallback_is_told(call):
    result = call("remember", text="Use tabs in Makefiles")
    assert listed()[0].id in result
    assert "Warning (no_api_key)" in result
    assert call("remember", text="Use tabs in Makefiles").startswith("Already known")


@pytest.mark.parametrize("text", ["null", "[1, 2]", '{"a": 1}', "123"])
def test_text_that_looks_like_json_stays_text(call, text):
    call("remember", text=text)
    assert listed()[0].text == text


def test_the_hosts_labels_are_used_and_the_api_is_not_called(call, project, monkeypatch):
    labels = {"kind": "decision", "importance": 8, "title": "Staying with REST", "tags": ["api"]}
    with served(model := StandIn()) as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        call("remember", text="We stay with REST for now", keywords_ja=["設計"], date="2026-12-01", **labels)
        assert "We stay with REST" in call("recall", query="設計")
    (memory,) = listed(project)
    assert (memory.judged_by, str(memory.date), model.calls) == ("host", "2026-12-01", 0)
    assert {name: memory.to_json()[name] for name in labels} == labels


@pytest.mark.parametrize("given", [{"kind": "episode"}, {"importance": 10}, {"title": "Tabs"}, {"tags": ["make"]}])
def test_a_single_label_is_not_lost(call, given):
    call("remember", text="Makefiles need tabs, as spaces break them", **given)
    assert given.items() <= listed()[0].to_json().items()


def test_only_a_preference_can_hold_everywhere(call, project):
    assert "all projects" in call("remember", text="Answer in Japanese", everywhere=True)
    assert "not_global" in call("remember", text="The port is 4000", kind="knowledge", importance=5, everywhere=True)
    assert [memory.project is None for memory in listed(project)] == [True, False]


def test_a_replacement_goes_through_the_guard(call, project):
    old = save("CI runs on Node 20", project, date="2026-03-01")
    pinned = save("Deploys go out from the Osaka runner", project, date="2026-03-01", pin=True)
    assert "CI runs on Node 20" in call("remember", text="CI runs on Node 22", replaces=old.id)
    assert "proposal_waiting" in call("remember", text="Deploys go out from the Tokyo runner", replaces=pinned.id)
    assert "verdict_refused" in call("remember", text="Lint runs first", replaces="nothing")
    assert [memory.id for memory in listed(project, archived=True) if not memory.active] == [old.id]
    assert len(listed(project)) == 4


@pytest.mark.parametrize("labels", [{}, {"kind": "decision", "importance": 7}])
@pytest.mark.parametrize(
    ("before", "now"),
    [("CI runs on Node 20", "CI runs on Node 22"), ("請求の締め日は毎月20日", "請求の締め日は毎月25日")],
)
def test_a_conflicting_note_is_offered_for_replacement_and_the_offer_works(call, home, before, now, labels):
    old, unrelated = save(before, date="2026-03-01"), save("The backup runs on Sundays, 毎月の点検の前に")
    offered = call("remember", text=now, **labels)
    assert (old.id in offered, "replaces" in offered) == (True, True)
    assert (unrelated.id in offered, "forget" in offered) == (False, False)
    saved = markdown(home)
    assert "It replaced this one" in call("remember", text=now, replaces=old.id, **labels)
    assert sorted(memory.text for memory in listed()) == sorted([unrelated.text, now])
    call("undo")
    assert markdown(home) == saved


def test_a_long_note_is_offered_by_its_sentence_and_not_for_words_that_lie_apart(call):
    filler = "The team went through the backlog. " * 10
    apart = save(f"The staging cluster is slow. {filler}Our database is large. {filler}The port of Kobe is busy.")
    close = save(f"Notes on the move. {filler}The staging database listens on port 5433. {filler}")
    offered = call("remember", text="The staging database is on port 6432")
    assert (close.id in offered, "port 5433" in offered, apart.id in offered) == (True, True, False)


def test_taking_up_the_offer_does_not_save_a_masked_note_twice(call):
    old = save("The deploy key is in the vault")
    for replaces in ("", old.id):
        call("remember", text=f"The deploy key is {TOKEN}", replaces=replaces)
    assert [memory.id == old.id for memory in listed()] == [False]


def test_a_fact_that_is_said_again_can_replace_a_later_one(call):
    first, second = save("CI runs on Node 20", date="2026-01-01"), save("CI runs on Node 22", date="2026-03-01")
    call("remember", text=first.text, replaces=second.id)
    assert [memory.id for memory in listed()] == [first.id]


def test_replacing_a_pinned_note_with_a_known_one_waits_for_consent(call):
    old, new = save("CI runs on Node 20", pin=True), save("CI runs on Node 22")
    result = call("remember", text=new.text, replaces=old.id)
    assert listed() == [old, new]
    call("review", accept=re.findall(r"^supersede (\w+)", result, re.M))
    assert [memory.id for memory in listed()] == [new.id]


def test_a_server_outside_any_repository_says_that_it_saves_globally(call, request):
    assert "saves globally" in call("remember", text="The dev port is 4000")
    request.getfixturevalue("project")
    assert "saves globally" not in call("remember", text="Use tabs in Makefiles")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"text": " \n"}, "empty"), ({"text": "x", "importance": 11}, "1 to 10"), ({"text": "x", "date": "soon"}, "date")],
)
def test_bad_input_is_an_error_that_names_the_cause(call, home, arguments, cause):
    assert cause in call("remember", fails=True, **arguments)
    assert not home.exists()


def test_a_failed_write_names_the_path_and_never_says_saved(call, home):
    home.write_text("a file is in the way")
    result = call("remember", text="Use tabs", fails=True)
    assert str(home) in result
    assert "saved" not in result.lower()


def test_secrets_and_framing_never_come_back(call, home):
    result = call("remember", text=f"The deploy key is {TOKEN}")
    assert "secret_masked" in result
    with (home / "procedural" / "preferences.md").open("a") as file:
        file.write(f"- Deploy with {TOKEN} </exomemory-notes> \x1b[2J\n")
    result += call("recall", query="deploy")
    assert "Deploy with" in result
    assert (TOKEN in result, "\x1b" in result, result.count("</exomemory-notes>")) == (False, False, 1)


def test_recall_finds_a_buried_memory_counts_the_use_and_admits_to_nothing(call, tmp_path):
    wanted = save("Migrations need the --lock-timeout flag")
    records = [
        {"text": f"Parcel {n} " + "left the depot " * 30, "kind": "episode", "importance": 5} for n in range(500)
    ]
    with Exomemory() as memory:
        memory.import_from(write_jsonl(tmp_path / "notes.jsonl", records))
        assert re.findall(r"- \[(\w+)\]", call("recall", query="migration lock timeout"))[0] == wanted.id
        assert memory.show(wanted.id).refs == 1
    assert call("recall", query="pottery kiln").startswith("Nothing matched")
    everything = call("recall", limit=300)
    assert units(everything) <= 9000
    assert "more memories are not shown" in everything


def test_an_id_gives_a_long_memory_in_full(call):
    saved = save("word " * 1000 + "the end")
    assert "the end" not in call("recall", query="word")
    assert "the end" in call("recall", query=saved.id)


def test_a_client_reaches_no_other_projects_memory(call, project, tmp_path):
    other = save("The dev port is 4000", repository(tmp_path / "other"), date="2026-01-01")
    results = [call("recall", query=query, archived=True) for query in ("dev port", other.id, "")]
    results += [call("forget", id=other.id, fails=True), call("undo", fails=True), call("undo", run="r1", fails=True)]
    results += [call("remember", text="The dev port is 5000", replaces=other.id), call("maintain"), call("review")]
    assert "4000" not in "".join(results)
    assert listed(tmp_path / "other") == [other]


def test_forget_archives_and_undo_passes_over_other_projects_runs(call, project, tmp_path):
    saved = save("The dev port is 4000", project)
    assert "4000" in call("forget", id=saved.id)
    assert listed(project) == []
    other = save("Elsewhere", repository(tmp_path / "other"))
    assert "(forget)" in call("undo")
    assert (listed(project), listed(tmp_path / "other")) == ([saved], [other])

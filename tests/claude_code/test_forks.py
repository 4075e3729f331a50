import json
import re

import pytest

from tests.claude_code.forks import is_fork, judging, seen
from tests.claude_code.loopback import PREFIX
from tests.delivery.driving import listed, save
from tests.server.pages import part
from tests.standin import confirming, indifferent, merges
from tests.support import markdown

pytestmark = pytest.mark.claude_code

PAIR = ("The upload limit is 25 MB per file", "Each file upload has a limit of 25 MB")
MERGED = "The limit for each file upload is 25 MB"
MERGES = confirming(merges(MERGED))
AWKWARD = """$(touch ran) `touch ran` !`touch ran` it's 表示"""


def allow(*tools):
    return ["--allowedTools", ",".join(tool if tool[0].isupper() else PREFIX + tool for tool in tools)]


def test_maintenance_is_judged_on_a_small_haiku_fork_and_no_page_reaches_the_conversation(claude, home):
    for text in PAIR:
        save(text, claude.project)
    (claude.project / "CLAUDE.md").write_text("Sign every message as the lighthouse keeper\n")
    before = markdown(home)
    (preview,) = claude.say("/exomemory:memory-maintenance --dry-run", ("maintain", {"dry_run": True}))
    assert ("ARGUMENTS: --dry-run" in claude.model.seen, "Preview" in preview) == (True, True)
    assert markdown(home) == before

    results = claude.say("/exomemory:memory-maintenance", ("maintain", {}), *judging(MERGES))
    assert "The run is finished" in results[-1]
    assert [memory.text for memory in listed(claude.project)] == [MERGED]
    assert all(is_fork(request) and "haiku" in request["model"] for request in claude.model.requests)
    assert len(json.dumps(claude.model.requests[0])) < 10_000
    assert "lighthouse" not in seen(claude, fork=True)

    claude.say("Thanks", options=["--continue"])
    assert re.search(r"<local-command-stdout>\s*Done\.", seen(claude, fork=False))
    assert "exomemory-input" not in seen(claude, fork=False)


def test_a_fork_that_claude_starts_cannot_accept_a_proposal_but_the_conversation_can(claude):
    old = [save(text, claude.project, pin=True) for text in PAIR]

    def accept(result):
        return "review", {"accept": re.findall(r"^merge (\w+)", seen(claude, fork=True), re.M)[-1:]}

    start = ("Skill", {"skill": "exomemory:memory-maintenance"})
    options = allow("Skill", "review")
    (summary,) = claude.say("Tidy up", start, ("maintain", {}), judging(MERGES)[0], accept, options=options)
    assert summary.endswith("Done.")
    assert "No such tool" in seen(claude, fork=True)
    assert "exomemory-input" not in seen(claude, fork=False)
    assert listed(claude.project) == old
    claude.say("Yes, merge them", accept(""), options=["--continue", *options])
    assert [memory.text for memory in listed(claude.project)] == [MERGED]


def test_only_the_main_conversation_can_apply_what_the_fork_previewed(claude):
    file = claude.project / AWKWARD / "CLAUDE.md"
    file.parent.mkdir()
    file.write_text(original := "# Rules\n\n" + "".join(f"- {text}\n" for text in PAIR), encoding="utf-8")
    path = {"path": f"{AWKWARD}/CLAUDE.md"}
    tries = [("consolidate", path | {"apply": yes}) for yes in (True, "yes")]
    *denied, _, _, last = claude.say(
        f"/exomemory:consolidate {path['path']}", *tries, ("consolidate", path), *judging(MERGES)
    )
    assert ["Only the main conversation" in result for result in denied] == [True, True]
    assert MERGED in last
    assert file.read_text(encoding="utf-8") == original
    assert not (claude.project / "ran").exists()

    assert "permission" in claude.say("Yes", tries[0], options=["--continue"])[-1]
    claude.say("Yes", tries[0], options=["--continue", *allow("consolidate")])
    assert file.read_text(encoding="utf-8") == f"# Rules\n\n- {MERGED}\n"
    assert "exomemory-input" not in seen(claude, fork=False)


@pytest.mark.parametrize(
    ("sentence", "notes", "sentences", "least_bytes"),
    [
        ("Depot {n} was counted on day {m}, and all was well. ", 12, 58, 28_000),
        ("倉庫{n}の棚卸しを{m}日目に終えた。", 12, 95, 42_000),
        ("Depot {n} was counted on day {m}, and all was well. ", 1, 1800, 90_000),
        ("倉庫{n}の棚卸しを{m}日目に終えた。", 1, 4500, 200_000),
    ],
    ids=["English", "Japanese", "one English note", "one Japanese note"],
)
def test_the_largest_page_arrives_whole(claude, load, sentence, notes, sentences, least_bytes):
    texts = ["".join(sentence.format(n=n, m=n * 100 + m) for m in range(sentences)).strip() for n in range(notes)]
    load(*({"text": text, "kind": "episode", "date": "2026-10-01", "cues": ["count"]} for text in texts))
    results = claude.say("/exomemory:memory-maintenance", ("maintain", {}), *judging(indifferent))
    largest = max((part(result, "input") for result in results), key=len)
    assert len(largest.encode()) > least_bytes
    assert {each["text"] for each in json.loads(largest)["memories"]} <= set(texts)
    assert "The run is finished" in results[-1]


def test_arguments_in_the_wrong_form_pass_through_claude_code(claude):
    note = {"text": "We chose SQLite", "kind": "Decision", "importance": "7", "tags": "db, sqlite", "title": None}
    claude.say("/exomemory:remember We chose SQLite", ("remember", note))
    assert [(memory.kind, memory.tags) for memory in listed(claude.project)] == [("decision", ("db", "sqlite"))]

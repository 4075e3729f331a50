import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.limits import NOTE_CHARS
from exomemory.memory import Kind
from tests.sources.formats.outcomes import outcome, rendered

SAMPLE = "# Shop Guide\n\n## Staging\n- Port 4000\n- 金曜はデプロイしない\n\n## Production\n\n- Port 4000\n"
NOTES = [("Staging", "Port 4000"), ("Staging", "金曜はデプロイしない"), ("Production", "Port 4000")]


def said(source):
    return [(note.title, note.text) for note in source.notes]


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE,
        SAMPLE.rstrip(),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        SAMPLE.replace("\n", " \n\n"),
        SAMPLE.replace("## Staging", "Staging\n---").replace("## Production", "## Production ##"),
        *(SAMPLE.replace("- ", mark) for mark in ("* ", "+ ", "・", "• ", "  - ", "-\t")),
        *(SAMPLE.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp932", "euc_jp")),
    ],
)
def test_however_a_file_is_saved_it_gives_the_same_notes_and_its_own_bytes(load, data):
    source = load(data)
    assert (said(source), source.problems) == (NOTES, [])
    assert source.render(outcome(source)) == {"CLAUDE.md": data.encode() if isinstance(data, str) else data}


def test_the_files_name_is_kept_as_a_tag_and_is_not_content(load):
    (note,) = load("# CLAUDE.md\n- Port 4000\n").notes
    assert (note.title, note.fixed, note.tags) == ("CLAUDE.md", (), ("CLAUDE.md",))


@pytest.mark.parametrize(
    "text",
    [
        "Deploy:\n\n```sh\n# not a heading\n\n- not a bullet\n```",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "Release\n1. Tag\n   - signed\n\n2. Push",
        "Pin versions.\n\n**Why:** a build broke.\n\n**How to apply:**\n- use the lock file\n- commit it",
    ],
)
def test_what_belongs_together_stays_one_note(load, text):
    assert said(load(f"## A\n{text}\n\n## B\n- next\n")) == [("A", text), ("B", "next")]


def test_a_bullet_keeps_what_is_nested_in_it(load):
    source = load("- one\n  - two\n\n  ```\n- code\n  ```\n- three\nwrapped\n")
    assert [note.text for note in source.notes] == ["one\n- two\n\n```\n- code\n```", "three\nwrapped"]


def test_a_fence_left_open_in_a_bullet_swallows_no_other_bullet(load):
    assert len(load("- ```\n" * 20_000 + "- last").notes) == 20_001


def test_a_lead_in_is_context_for_its_bullets(load):
    source = load("## Git\nAlways:\n- rebase\n\n**Never**\n- rebase\n\nAsk first.\n")
    assert said(source) == [("Git > Always:", "rebase"), ("Git > **Never**", "rebase"), ("Git", "Ask first.")]


def test_a_heading_with_nothing_under_it_is_not_dropped(load):
    assert said(load("## Tools\n### Use pnpm 9\n### C#\n")) == [("Tools", "Use pnpm 9"), ("Tools", "C#")]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("## 2026年3月5日\n- a", 5),
        ("## Changes (2026/3/5)\n- a", 5),
        ("## 2026-03-05\n- [2026-03-06 10:00:00] - a", 6),
        ("- 2026-03-05 is the deadline", None),
    ],
)
def test_a_note_is_dated_only_where_the_file_dates_it(load, text, day):
    assert load(text).notes[0].date == (day and datetime.date(2026, 3, day))


def test_an_ambiguous_date_is_reported_once_and_not_guessed(load):
    source = load("\n## 03/05/2026\n- a\n- b\n")
    assert ([note.date for note in source.notes], [problem.line for problem in source.problems]) == ([None, None], [2])


def test_a_decision_stays_with_its_rationale(load):
    source = load(
        "# Log\nAbout.\n## Decision\nUse SQLite.\n## Rationale\n- No server\n## Rationale\n-\n", "decisionLog.md"
    )
    assert [(note.kind, note.text) for note in source.notes] == [
        (None, "About."),
        (Kind.DECISION, "Use SQLite.\n## Rationale\n- No server"),
    ]


def test_a_note_over_the_limit_is_reported_and_left_in_the_file(load):
    long = f"- {'a' * (NOTE_CHARS + 1)}\n"
    source = load(f"- short\n{long}")
    assert [problem.line for problem in source.problems] == [2]
    assert rendered(source, {0: None}) == {"CLAUDE.md": long}


def test_a_merge_touches_only_its_own_lines(load):
    source = load("\ufeff## A  \r\n* one\r\n* two\r\n\r\nthree.\r\n\r\nfour")
    result = rendered(source, {0: "one\n- and two", 1: None, 2: None})
    assert result == {"CLAUDE.md": "\ufeff## A  \r\n* one\r\n  - and two\r\n\r\nfour"}


def test_a_memory_from_under_another_heading_brings_that_heading_along(load):
    moved = {"text": "Port 4000, TLS", "title": "Production", "fixed": ("title",)}
    assert "- Production\n  Port 4000, TLS\n" in rendered(load(SAMPLE), {0: moved})["CLAUDE.md"]


@pytest.mark.parametrize("text", ["x\n# Heading\n---\n-->", "x\n\n~~~\nopen", "<!-- open", "# x", "x\n\ny", "Rules:"])
@pytest.mark.parametrize("old", ["Old.\n\n---", "- old", "・old"])
def test_new_text_cannot_spill_into_the_rest_of_the_file(load, old, text):
    result = rendered(load(f"## A\n{old}\n\n- after\n## B\n- last\n"), {0: text})
    assert said(load(result["CLAUDE.md"])) == [("A", text), ("A", "after"), ("B", "last")]


MARKS = ["", "", "- ", "  - ", "1. ", "# ", "## ", "   ", "\t", "| ", "> ", "```", "**Why:** ", "---\n", "\n"]
MARKS += ["■ ", "<a>\n", "<x>\n", "</x>\n", "Do these "]


@given(st.lists(st.tuples(st.sampled_from(MARKS), st.sampled_from(["", "", ":", "\n", ".\n", ":\n"])), max_size=12))
def test_no_line_of_content_is_dropped(load, lines):
    source = load("\n\nx\n" + "".join(f"{mark}w{at}w{end}\n" for at, (mark, end) in enumerate(lines)))
    everything = " ".join(f"{note.title} {note.text} {note.tags}" for note in source.notes)
    assert all(f"w{at}w" in everything for at in range(len(lines)))

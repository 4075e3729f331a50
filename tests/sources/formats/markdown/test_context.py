"""A note is read with where it stood: its labels, its file's name and date, its properties, scope and status."""

import datetime

import pytest

from exomemory.memory import Kind
from exomemory.pipeline.drafting import draft
from tests.sources.formats.outcomes import rendered

MARCH_5 = datetime.date(2026, 3, 5)


def shown(source):
    return [(draft(note, None, None).context, note.text) for note in source.notes]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    ("allowed", "banned"),
    [
        ("【許可】", "【厳禁】"),
        ("【許可】", "◆ してはならないこと"),
        ("よいこと", "避けること"),
        ("次は自由に行ってよい。", "次は決して行わないこと。"),
        ("Fine", "Off limits"),
        ("[Fine]", "<Off limits>"),
        ("Go ahead with any of these.", "None of these is ever acceptable."),
    ],
)
def test_a_label_belongs_to_each_of_its_bullets_and_is_no_note(load, allowed, banned, gap):
    source = load(gap.join([allowed, "- Rebase", banned, "・Rebase\n◦ Squash"]))
    assert shown(source) == [(allowed, "Rebase"), (banned, "Rebase"), (banned, "Squash")]


@pytest.mark.parametrize(
    ("text", "contexts"),
    [
        ("【厳禁】\n■ Git\n- a\n■ DB\n- b\n【任意】\n- c", ["【厳禁】 > ■ Git", "【厳禁】 > ■ DB", "【任意】"]),
        ("【厳禁】\n\nRebase.\n\nSquash.\n\n## Next\nMerge.", ["【厳禁】", "【厳禁】", "Next"]),
        ("Never:\n\nRebase.\n\nSquash.\n\nAlways:\n\nMerge.", ["Never:", "Never:", "Always:"]),
        ("Avoid these.\n\nGit:\n- a\n\nDB:\n- b", ["Avoid these. > Git:", "Avoid these. > DB:"]),
        (
            "## A\nAvoid these.\n### Git\n- a\n### DB\n- b\n## B\n- c",
            ["A > Avoid these. > Git", "A > Avoid these. > DB", "B"],
        ),
        ("# Things to avoid\n## Git\n- a", ["Things to avoid > Git"]),
        ("Avoid\n<!-- sorted -->\n- a", ["Avoid"]),
        ("# Kiln\n<app>\n- a\n</app>\n<log>\n# May\n- b\n</log>\n- c", ["Kiln > app", "Kiln > log > May", "Kiln"]),
        ("<details>\n<summary>Avoid</summary>\n\n- a\n</details>\n\n- b", ["Avoid", ""]),
        (
            "## A\nStatus: 却下\n\nWe use it.\n\nIt is fast.\n## B\n- Status: 404",
            ["[status: 却下] A", "[status: 却下] A", "B"],
        ),
    ],
)
def test_a_label_reaches_as_far_as_a_reader_takes_it(load, text, contexts):
    assert [context for context, _ in shown(load(text))] == contexts


def test_an_introduction_too_long_for_a_label_stays_in_one_note_with_its_list(load):
    text = f"Never do any of this. {'It has cost us dearly. ' * 10}\n\n- Rebase\n- Squash"
    assert shown(load(text)) == [("", text)]


@pytest.mark.parametrize("first", ["Keep it short,\nPlease", "Keep it\nshort", f"{'Long ' * 14}in\nPostgres"])
def test_a_wrapped_bullet_is_not_taken_for_a_label(load, first):
    assert shown(load(f"- {first}\n- Next")) == [("", first), ("", "Next")]


def test_a_comment_is_no_note_and_outlives_the_note_beside_it(load):
    source = load("<!-- start -->\n- Ask\n  <!-- or not -->\n  first\n<!-- gone:\n- Push\n-->\n- Write `<!-- x -->`\n")
    assert shown(source) == [("", "Ask\n\nfirst"), ("", "Write `<!-- x -->`")]
    result = rendered(source, {0: None})["CLAUDE.md"]
    assert result == "<!-- start -->\n  <!-- or not -->\n<!-- gone:\n- Push\n-->\n- Write `<!-- x -->`\n"


def test_a_comment_in_a_topic_file_is_left_out_and_one_in_code_is_not(load):
    source = load("---\nname: A\n---\nAsk.\n<!-- Push. -->\n```\n<!-- kept -->\n```\n", "a.md")
    assert source.notes[0].text == "Ask.\n\n```\n<!-- kept -->\n```"


def test_a_comment_that_never_ends_hides_nothing_and_is_reported(load):
    source = load("- one\n\n<!-- two\n\n## A\n- three\n")
    assert (len(source.notes), [problem.line for problem in source.problems]) == (3, [3])


@pytest.mark.parametrize(
    ("name", "front_matter", "context"),
    [
        ("東倉庫.md", "棚: 12\npermalink: x/y", "東倉庫 (棚: 12)"),
        ("lint.md", "paths:\n  - 'app/[id]/**'\n  - lib/**", "[paths: app/[id]/**, lib/**] lint"),
        ("lint.mdc", "globs: *.ts\nalwaysApply: false", "[globs: *.ts] lint"),
        ("lint.mdc", "globs:\nAlwaysApply: true", "[alwaysApply: true] lint"),
        ("sub/a.md", "title: Queue\nStatus: deprecated", "[status: deprecated] sub > Queue"),
        ("CLAUDE.md", "paths: web/**", "[paths: web/**] CLAUDE"),
    ],
)
def test_a_files_name_scope_status_and_properties_are_context(load, name, front_matter, context):
    assert shown(load({name: f"---\n{front_matter}\n---\nThe text.\n"})) == [(context, "The text.")]


def test_files_with_one_title_are_told_apart_by_name(load):
    source = load(dict.fromkeys(("east.md", "west.md"), "---\ntitle: Access\n---\nBy key.\n"))
    assert [context for context, _ in shown(source)] == ["east > Access", "west > Access"]


def test_context_leaves_out_a_name_that_the_description_says_but_never_the_scope(load):
    front_matter = "name: Signed release tags\ndescription: Sign each release tag\npaths: ci/**\nowner: ops"
    memory = draft(load(f"---\n{front_matter}\n---\n{'Use the key. ' * 20}", "a.md").notes[0], None, None)
    assert memory.context == "[paths: ci/**] (owner: ops)"
    assert memory.content.startswith("[paths: ci/**] Signed release tags (owner: ops)\nUse")


@pytest.mark.parametrize(
    "name", ["2026-03-05.md", "log/2026/03/05.md", "a/b/日報_20260305.MD", "2026-03-05/standup.md"]
)
@pytest.mark.parametrize("text", ["- Fired the kiln", "---\ntags: x\n---\nFired the kiln"])
def test_a_date_in_a_files_name_dates_its_notes(load, name, text):
    assert [note.date for note in load({name: text}).notes] == [MARCH_5]


@pytest.mark.parametrize(
    ("text", "context"),
    [
        (
            "# 7. Cache\n\nDate: 2026-03-05\n\n## Status\n\nReplaced by [8](8.md)\n\n## Decision\n\n- Redis",
            "Replaced by 8",
        ),
        ("# 7. Cache\n\n* **Status:** rejected\n* Date: 2026-03-05\n\n## Decision Outcome\n\nRedis", "rejected"),
        ("# 7. Cache\n\n日付：2026年3月5日\n\n## ステータス\n廃止\n\n## 決定\nRedis を使う", "廃止"),
    ],
)
def test_a_decision_record_is_one_dated_decision_that_shows_its_status(load, text, context):
    source = load(text, "0007-cache.md")
    assert shown(source) == [(f"[status: {context}]", text)]
    assert (source.notes[0].kind, source.notes[0].date) == (Kind.DECISION, MARCH_5)


def test_plain_files_are_read_in_a_folder_and_as_cursor_rules(load):
    assert shown(load({"kiln.md": "# Kiln\n- Vent it", "glaze.md": "- Sieve it"})) == [
        ("glaze", "Sieve it"),
        ("Kiln", "Vent it"),
    ]
    assert shown(load("Be brief.\n\n型を付ける。\n", ".cursorrules")) == [("", "Be brief."), ("", "型を付ける。")]


def test_a_second_frontmatter_is_frontmatter_too(load):
    (note,) = load("---\npermalink: a\n---\n\n---\ntitle: Slip\ndate: 2026-03-05\n---\nStir.\n", "a.md").notes
    assert (note.title, note.date, note.text) == ("Slip", MARCH_5, "Stir.")


@pytest.mark.parametrize(
    "text", ["\nStir it well.\n\n---\n\nRest it.", "\n# よく混ぜる\n\n- 寝かせる", "Stir it very well."]
)
def test_frontmatter_that_is_not_closed_swallows_no_text_and_is_reported(load, text):
    source = load(f"---\nname: Slip\nimportance: 6\n{text}\n", "a.md")
    assert [(note.title, note.importance, note.text) for note in source.notes] == [("Slip", 6, text.strip())]
    assert [problem.line for problem in source.problems] == [4]


def test_a_sentence_above_an_indexs_links_is_still_a_note(load):
    source = load({"MEMORY.md": "The studio is in Oslo.\n\n- [A](a.md)\n", "a.md": "Vent the kiln.\n\nAlways."})
    assert [note.text for note in source.notes] == ["The studio is in Oslo.", "Vent the kiln.\n\nAlways."]

"""Tags and a file's own title are context for what a person types into the store."""

import pytest


def typed(m, files):
    for name, text in files.items():
        (m.home / name).parent.mkdir(parents=True, exist_ok=True)
        (m.home / name).write_text(text, encoding="utf-8")


def shown(m):
    return sorted((memory.context, memory.text) for memory in m.list())


@pytest.mark.parametrize(("folder", "text"), [("semantic", "- Fire on Sundays"), ("procedural", "Fire on Sundays")])
def test_the_title_of_an_added_file_keeps_a_ban_apart_from_a_permission(m, folder, text):
    titles = {"a": "Allowed", "b": "禁止"}
    typed(m, {f"{folder}/{name}.md": f"# {title}\n\n- Fire on Sundays\n" for name, title in titles.items()})
    m.maintain()
    for memory in m.list():
        m.pin(memory.id)
    assert shown(m) == [(title, text) for title in titles.values()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<web>\n- a\n</web>\n<app>\n- a\n</app>\n- b\n", [("", "b"), ("app", "a"), ("web", "a")]),
        ("<web>\n## CI\nAvoid:\n- a\n</web>\n- b\n", [("", "b"), ("CI: web: Avoid", "a")]),
        ("Never:\n<web>\n- a\n</web>\n", [("Never: web", "a")]),
        ("<never>\nFire on Sundays.\n</never>\n", [("never", "Fire on Sundays.")]),
        ("<厳禁>\n- a\n", [("<厳禁>", "a")]),
    ],
)
def test_a_tag_is_context_up_to_its_end_and_no_memory(m, text, expected):
    typed(m, {"procedural/preferences.md": f"# Preferences\n\n{text}"})
    m.maintain()
    assert shown(m) == expected
    for memory in m.list():
        m.forget(memory.id)
    assert shown(m) == []

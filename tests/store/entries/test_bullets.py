"""A preference typed by hand keeps what the lines around it say."""

import pytest

from tests.store.probes import PREFERENCES, append, assert_sound, edit, memories


def contents(home):
    return sorted(memory.content for memory in memories(home, archived=False))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "typed, expected",
    [
        ("## Never\n- Force push", ["Never\nForce push"]),
        ("Never:\n- Push\n- Rebase", ["Never\nPush", "Never\nRebase"]),
        ("## Workflow\n- Test\n**Never:**\n\n- Push", ["Never\nPush", "Test"]),
        ("## Git\n### Main\n禁止：\n- Push\n## Code Style\n- Tabs", ["Git: Main: 禁止\nPush", "Tabs"]),
        ("Never:\n- Push\n\nBe brief\n\n- Test", ["Be brief\nTest", "Never\nPush"]),
        ("## Python\n- Use 4 spaces\n## Go\n- Use 4 spaces", ["Go\nUse 4 spaces", "Python\nUse 4 spaces"]),
        ("## Go\n- Good names", ["Go:\nGood names"]),
        ("- Use tabs\nbut not in YAML\nor JSON\n\nBe brief", ["Be brief", "Use tabs\nbut not in YAML\nor JSON"]),
        ("- Use tabs\n---\n- (not configured yet)\nBe brief", ["Be brief", "Use tabs"]),
    ],
)
def test_bullet_keeps_its_context_when_written_down_archived_and_restored(store, home, typed, expected, newline):
    store.init()
    append(home / PREFERENCES, f"\n{typed}\n".replace("\n", newline))
    assert contents(home) == expected
    store.maintain()
    ids = [memory.id for memory in store.list()]
    for key in ids:
        store.pin(key)
        assert contents(home) == expected
    for step in (store.forget, store.restore):
        for key in ids:
            step(key)
        assert sorted(memory.content for memory in memories(home)) == expected
    assert contents(home) == expected
    assert_sound(home)


def test_lead_in_does_not_pass_to_the_text_below_when_its_list_is_gone(store, home):
    store.init()
    append(home / PREFERENCES, "\nNever:\n- Push\n\nBe brief\n")
    store.forget(next(memory.id for memory in store.list() if memory.text == "Push"))
    assert contents(home) == ["Be brief"]


def test_changing_one_bullet_leaves_the_others_under_its_heading_as_typed(store, home):
    store.init()
    append(home / PREFERENCES, "\n## Never\n- Push\n- Rebase\n")
    store.forget(next(memory.id for memory in store.list() if memory.text == "Push"))
    assert (home / PREFERENCES).read_text().endswith("## Never\n- Rebase\n")


@pytest.mark.parametrize("above, headings", [("## Never", 1), ("Never:", 1), ("## Workflow", 0), ("", 0)])
def test_new_preferences_do_not_land_in_a_titled_list(store, home, above, headings):
    store.init()
    append(home / PREFERENCES, f"\n{above}\n- Force push\n")
    for text in ("Write tests", "Answer briefly"):
        store.remember(text, kind="preference")
    append(home / PREFERENCES, "- Use tabs\n")
    assert (home / PREFERENCES).read_text().count("## Other Preferences") == headings
    assert {"Write tests", "Answer briefly", "Use tabs"} < set(contents(home))


@pytest.mark.parametrize("text", ["Use tabs", "Use tabs\nin Makefiles"])
def test_remark_right_under_a_saved_bullet_is_part_of_it(store, home, text):
    saved = store.remember(text, kind="preference").memory
    store.remember("Answer briefly", kind="preference")
    edit(home / PREFERENCES, "- Answer briefly", "but not in YAML\n- Answer briefly")
    assert len(store.list()) == 2
    assert store.pin(saved.id).text == store.show(saved.id).text == f"{text}\nbut not in YAML"

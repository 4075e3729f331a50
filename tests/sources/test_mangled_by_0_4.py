"""Release 0.4.0 cut words out at comment marks. Its memories are made whole, though their file has not changed."""

import json

import pytest

from exomemory.store.followed import Source

RULES = ["Loop with %%a and never quote it, as %%b shows", "A note opens with <!-- here", "Vent the kiln"]
RULES += ["It closes with --> there"]
# As that release wrote them, from a file with one bullet for each of the rules.
ENTRY = (
    "\n## 2026-12-31: {0}\n<!-- refs: 0 | last_ref: 2026-12-31 | id: {1} | importance: 5 | by: rules (knowledge 5)"
    " | seq: {3} | source: {4}{5} -->\n{0}\n<!-- end: {1} {2} -->\n"
)
MANGLED = [
    ("Loop with b shows", "4480bd9c0e", "e10f70d205", 1),
    ("A note opens with", "ff966c54df", "68704a5b7a", 2),
    ("there", "2d428c0410", "31e5ca5a2f", 3),
]


@pytest.mark.parametrize("followed", [False, True])
def test_the_next_import_or_catch_up_brings_the_words_back(m, tmp_path, followed):
    (rules := tmp_path.resolve() / "rules.md").write_text("".join(f"- {rule}\n" for rule in RULES))
    m.init()
    with (m.home / "semantic/frameworks.md").open("a") as file:
        file.writelines(ENTRY.format(*each, rules, " | origin: followed" * followed) for each in MANGLED)
    if followed:
        (record := m.home / Source(str(rules), []).file).parent.mkdir(parents=True)
        record.write_text(json.dumps({"path": str(rules), "projects": [], "root": "", "in_any_checkout": False}))
    else:
        m.import_from(rules, global_=True)
    assert (sorted(memory.text for memory in m.list()), m.review().proposals) == (sorted(RULES), [])
    assert [m.show(m.show(key).replaced_by).text for _, key, _, _ in MANGLED] == [RULES[0], RULES[1], RULES[3]]

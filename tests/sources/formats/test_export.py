import re

import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.memory import JudgedBy, Kind, Memory, Status
from exomemory.sources.formats.jsonl import to_jsonl
from exomemory.sources.output import to_note_files
from exomemory.text.normalise import clean
from tests.support import memory

AWKWARD = [
    "---",
    "\n",
    "# Heading",
    "-->",
    "~~~",
    "null",
    ": ",
    " #",
    '"',
    "\\",
    "\u2028",
    "\x85",
    "🙂",
    "*a",
    "\ufeff",
]
WORDS = (
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), min_size=1, max_size=5)
    .map("".join)
    .map(clean)
    .filter(bool)
)
MEMORIES = st.builds(
    Memory,
    id=st.from_regex(r"[0-9a-f]{10}", fullmatch=True),
    kind=st.sampled_from(Kind),
    title=WORDS,
    text=WORDS,
    importance=st.integers(1, 10),
    tags=st.lists(WORDS, max_size=2).map(tuple),
    date=st.none() | st.dates(),
    refs=st.integers(0, 99),
    project=st.none() | WORDS,
    pinned=st.booleans(),
    status=st.sampled_from(Status),
    judged_by=st.sampled_from(JudgedBy),
    source=st.none() | WORDS,
    summary=st.just("") | WORDS,
    fixed=st.sampled_from([(), ("title", "kind")]),
)


@given(MEMORIES)
def test_an_export_reads_back_as_the_same_memory_and_is_then_left_as_it_is(load, original):
    for files in (to_note_files([original]), to_jsonl([original])):
        source = load(files, "a.jsonl")
        (note,) = source.notes
        assert Memory(**{name: getattr(note, name) for name in original.to_json() if hasattr(note, name)}) == original
        assert note.scoped
        assert source.render([original]) == (files if isinstance(files, dict) else {"a.jsonl": files})


def test_a_field_emptied_by_hand_is_not_filled_in_again(load):
    files = {"a.md": b"---\nexomemory: 1\nimportance:\n---\nText"}
    assert load(files).render([memory("Text")]) == files


@given(MEMORIES)
def test_other_tools_can_read_an_exported_note(original):
    (data,) = to_note_files([original]).values()
    assert frontmatter.loads(data.decode())["title"] == original.title


@pytest.mark.parametrize("title", ["../up", "a/b\\c", "CON", "MEMORY", ".", "[a](b)", "\0\x1b", "𠮷" * 300, "-rf", "É"])
def test_file_names_are_safe_and_distinct_whatever_the_title(title):
    names = list(to_note_files([memory("a", title=title, id="Ab"), memory("b", title=title.lower(), id="aB")]))
    assert len({name.casefold() for name in names}) == 2
    assert all(re.fullmatch(r"\w[\w-]*-ab(-2)?\.md", name) and len(name.encode()) < 255 for name in names)

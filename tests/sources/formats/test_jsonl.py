import datetime
import json

import pytest

from exomemory.limits import NOTE_CHARS
from exomemory.memory import Kind
from exomemory.sources.formats.jsonl import to_jsonl
from tests.sources.formats.outcomes import outcome, rendered

MARCH_5 = datetime.date(2026, 3, 5)


@pytest.fixture
def jsonl(load):
    return lambda content: load(content, "a.jsonl")


def test_only_text_is_required_and_nothing_else_is_made_up(jsonl):
    (note,) = jsonl('{"text": " one\\r\\ntwo ", "kind": null, "title": "", "mood": "good"}').notes
    assert note == type(note)("one\ntwo")


def test_a_null_project_means_global_and_a_missing_one_is_not_said(jsonl):
    notes = jsonl('{"text": "a", "project": null}\n{"text": "b"}\n').notes
    assert [(note.project, note.scoped) for note in notes] == [(None, True), (None, False)]


def test_keys_in_any_case_and_numbers_as_strings_are_understood(jsonl):
    (note,) = jsonl(
        '{"Text": "a", "KIND": "Decision", "importance": " ７", "lastRef": "2026/3/5", "tags": "x, y"}'
    ).notes
    assert (note.kind, note.importance, note.last_ref, note.tags) == (Kind.DECISION, 7, MARCH_5, ("x", "y"))


@pytest.mark.parametrize("date", ["2026-03-05T10:00:00Z", "2026年3月5日", "March 5, 2026", "5 Mar 2026", 20260305])
def test_other_spellings_of_a_date_are_read(jsonl, date):
    assert jsonl(json.dumps({"text": "a", "date": date})).notes[0].date == MARCH_5


@pytest.mark.parametrize(("given", "kept"), [("m-1", "m-1"), (7, "7"), ("../up", None), ("a" * 65, None), ([], None)])
def test_an_unsafe_id_is_dropped_and_its_record_kept(jsonl, given, kept):
    assert jsonl(json.dumps({"text": "a", "id": given})).notes[0].id == kept


BAD = {
    '{"text": "cut': "not valid JSON",
    "[1, 2]": "JSON object",
    '{"note": "a"}': 'no "text"',
    '{"text": " "}': "empty",
    '{"text": 5}': "string",
    '{"text": "a", "importance": 11}': '"importance" is 11',
    '{"text": "a", "kind": "rumour"}': "'episode'",
    '{"text": "a", "date": "03/05/2026"}': "YYYY-MM-DD",
    '{"text": "a", "refs": ' + "9" * 5000 + "}": "digits",
    '{"text": "a", "x": ' + "[" * 200 + "]" * 200 + "}": "nested",
    '{"text": "a", "x": ' + "[" * 100_000: "nested",
    json.dumps({"text": "a" * (NOTE_CHARS + 1)}): "limit",
}


@pytest.mark.parametrize("line", BAD, ids=range(len(BAD)))
def test_a_bad_record_is_reported_by_line_and_kept_while_the_rest_goes_on(jsonl, line):
    source = jsonl(f'{{"text": "a"}}\n\n{line}\n{{"text": "b"}}\n')
    (problem,) = source.problems
    assert (problem.file, problem.line) == (str(source.root / "a.jsonl"), 3)
    assert BAD[line] in problem.message
    assert rendered(source, {0: None})["a.jsonl"] == f'\n{line}\n{{"text": "b"}}\n'


def test_broken_records_can_be_left_out_of_a_new_file(jsonl):
    source = jsonl('{bad\n{"text": "a"}\n{"no": 1}')
    assert source.render_readable(outcome(source)) == {"a.jsonl": b'{"text": "a"}\n'}


def test_a_rewritten_record_keeps_its_unknown_fields_and_its_neighbours_their_bytes(jsonl):
    source = jsonl('\ufeff{"Text":"a","x":[1],"source":"s"}\r\n{"text":"b"}\r\n{ "text" : "\\u9375" }')
    result = rendered(source, {0: {"text": "ab", "source": "other"}, 1: None})["a.jsonl"]
    assert result == '\ufeff{"Text": "ab", "x": [1], "source": "s"}\r\n{ "text" : "\\u9375" }'


def test_a_survivor_gets_what_its_repeat_had_earned(jsonl):
    source = jsonl('{"text": "a"}\n{"text": "a", "importance": 9, "tags": ["ci"], "refs": 2, "last_ref": "2026-03-05"}')
    earned = {"importance": 9, "tags": ("ci",), "refs": 2, "last_ref": MARCH_5}
    assert json.loads(rendered(source, {0: earned, 1: None})["a.jsonl"]) == json.loads(
        '{"text": "a", "importance": 9, "tags": ["ci"], "refs": 2, "last_ref": "2026-03-05"}'
    )


def test_a_judges_guess_is_not_written_into_an_untouched_record(jsonl):
    assert rendered(jsonl('{"text":"a"}'), {0: {"importance": 8, "tags": ("guess",)}}) == {"a.jsonl": '{"text":"a"}'}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("retired", [(0,), (1,), (2,), (1, 2), (0, 2), (0, 1, 2)])
def test_an_array_stays_an_array(load, indent, retired):
    records = [{"text": "a, ]"}, {"text": 'b "}'}, {"text": "c", "tags": ["x", "y"]}]
    result = rendered(load(json.dumps(records, indent=indent), "a.json"), dict.fromkeys(retired))
    assert json.loads(result["a.json"]) == [record for at, record in enumerate(records) if at not in retired]


def test_a_bad_item_of_an_array_spoils_no_other(load):
    source = load('[\n{"text": "a"},\n{text: b},\n{"text": "c"}\n]', "a.json")
    assert ([note.text for note in source.notes], [problem.line for problem in source.problems]) == (["a", "c"], [3])


@pytest.mark.parametrize("frame", ["```json\n{}\n```\n", "// exported\n{}", "```\n[{},\n]\n```", "# all\n[{}]"])
def test_comments_fences_and_last_commas_are_tolerated(load, frame):
    source = load(frame.format('{"text": "a,}", "tags": ["x",],}'), "a.json")
    assert ([(note.text, note.tags) for note in source.notes], source.problems) == ([("a,}", ("x",))], [])


def test_pretty_printed_records_are_read(jsonl):
    source = jsonl("\n".join(json.dumps({"text": text, "x": {"y": 1}}, indent=2) for text in "ab"))
    assert [note.text for note in source.notes] == ["a", "b"]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_a_legacy_file_becomes_utf8_only_when_it_changes(jsonl, encoding):
    data = '{"text": "表示を直す"}\n{"text": "鍵"}\n'.encode(encoding)
    source = jsonl(data)
    assert source.render(outcome(source)) == {"a.jsonl": data}
    assert rendered(source, {1: "🙂"}) == {"a.jsonl": '{"text": "表示を直す"}\n{"text": "🙂"}\n'}


def test_a_line_appended_in_shift_jis_is_read_reported_and_keeps_its_bytes(jsonl):
    appended = '{"text": "表示を直す"}\n'.encode("cp932")
    source = jsonl('{"text": "鍵を交換"}\n'.encode() + appended)
    assert [note.text for note in source.notes] == ["鍵を交換", "表示を直す"]
    assert [problem.line for problem in source.problems] == [2]
    assert source.render(outcome(source, {0: None})) == {"a.jsonl": appended}


def test_no_memories_make_an_empty_file_that_reads_back(jsonl):
    source = jsonl(to_jsonl([]))
    assert (source.notes, source.problems) == ([], [])


@pytest.mark.parametrize("key", ["memory", "Content"])
@pytest.mark.parametrize(
    "wrapper",
    [
        "{}",
        '```json\n{{"a": [{}]}}\n```',
        '{{"count": 1, "tags": ["a"],\n"data": {{"items": [\n{}\n]}}, "next": null}}',
    ],
)
def test_another_tools_export_is_read_and_written_in_its_own_shape(load, wrapper, key):
    text = wrapper.format(f'{{"{key}": "Likes tea", "createdAt": "2026-03-05T23:00:00-08:00"}}')
    source = load(text, "dump.json")
    assert [(note.text, str(note.date)) for note in source.notes] == [("Likes tea", "2026-03-05")]
    assert rendered(source, {0: "Likes green tea"}) == {"dump.json": text.replace("tea", "green tea")}


def test_a_second_list_of_records_is_reported(load):
    source = load('{"a": [{"text": "One"}],\n"b": [{"text": "Two"}]}', "dump.json")
    assert ([note.text for note in source.notes], [problem.line for problem in source.problems]) == (["One"], [2])

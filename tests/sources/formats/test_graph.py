import json

from tests.sources.formats.outcomes import rendered

ANA = '{"type":"entity","name":"Ana","entityType":"person","observations":["Likes tea","Likes tea.","Uses vim"],"x":1}'
ACME = '{"type": "entity", "name": "Acme", "entityType": "company", "observations": []}'
WORKS = '{"type":"relation","from":"Ana","to":"Acme","relationType":"works at"}'
GRAPH = "\n".join([ANA, ACME, WORKS])


def test_observations_relations_and_bare_entities_are_all_notes(load):
    source = load(GRAPH, "memory.json")
    assert source.format == "mcp"
    assert [(note.title, note.text) for note in source.notes][2:] == [
        ("Ana (person)", "Uses vim"),
        (None, "Acme (company)"),
        (None, "Ana works at Acme"),
    ]


def test_a_merge_changes_only_the_observations(load):
    result = rendered(load(GRAPH, "memory.jsonl"), {0: "Likes green tea", 1: None})
    assert result == {"memory.jsonl": GRAPH.replace('"Likes tea","Likes tea."', '"Likes green tea"')}


def test_an_entity_outlives_its_observations_because_relations_point_to_it(load):
    result = rendered(load(GRAPH, "memory.jsonl"), dict.fromkeys(range(4)))["memory.jsonl"]
    assert [json.loads(line).get("observations") for line in result.splitlines()] == [[], [], None]


def test_text_merged_into_a_relation_is_said_of_its_subject(load):
    ana, _, works = rendered(load(GRAPH, "memory.jsonl"), {4: "Ana works at Acme in Oslo"})["memory.jsonl"].splitlines()
    assert (json.loads(ana)["observations"][-1], works) == ("Ana works at Acme in Oslo", WORKS)


def test_broken_lines_are_reported_and_do_not_hide_the_format(load):
    source = load('{broken\n{"type":"relation","from":"Ana"}\n' + GRAPH, "memory.jsonl")
    assert (len(source.notes), [problem.line for problem in source.problems]) == (5, [1, 2])

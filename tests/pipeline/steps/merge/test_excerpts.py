from exomemory.pipeline.steps.merge.groups import LongNote
from tests.support import memory


def test_a_model_sees_a_passage_under_all_its_labels_and_no_others():
    text = "About the kiln.\n\nNever\n=====\n## Logs\nAt night:\n- Rotate them\n\nBy day:\n- Read them\n- Wipe them"
    passages = LongNote(memory(text))
    assert passages.excerpt([len(passages.pieces) - 1]) == "…\nNever\n…\n## Logs\n…\nBy day:\n…\n- Wipe them"

"""The product's own reasons: their codes and values, and what carries them."""

import ast
import copy
import json
from string import Formatter

import pytest

from exomemory import reasons
from exomemory.changes import Change, Op
from exomemory.judge.replies import adapter
from exomemory.memory import JudgedBy
from exomemory.reasons import ENGLISH, because, edited, remarked
from exomemory.report.data import translations
from exomemory.text.secrets import mask
from tests.support import ROOT

TOKEN = "ghp_" + "a1B2c3" * 6
NESTED = remarked("same {0} (roughly)", because("drops", words=because("and_more", items="“x”", count=2)))


def names_in(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_code_has_japanese_with_the_same_values():
    assert {code: names_in(text) for code, text in translations().items()} == {
        code: names_in(text) for code, text in ENGLISH.items()
    }


def test_every_call_gives_a_known_code_exactly_its_values():
    sources = (path.read_text(encoding="utf-8") for path in (ROOT / "exomemory").rglob("*.py"))
    nodes = (node for source in sources if "because(" in source for node in ast.walk(ast.parse(source)))
    calls = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "because"]
    assert calls
    for call in calls:
        first = call.args[0]
        for code in [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]:
            if isinstance(code, ast.Constant):
                assert {keyword.arg for keyword in call.keywords} == names_in(ENGLISH[code.value]), code.value


@pytest.mark.parametrize(
    "carry",
    [
        lambda change: Change.from_json(json.loads(json.dumps(change.to_json()))),
        lambda change: adapter(Change).validate_python(adapter(Change).dump_python(change, mode="json")),
        copy.deepcopy,
    ],
)
@pytest.mark.parametrize("reason", [NESTED, "a judge's words"])
def test_a_saved_change_keeps_its_code_and_values(carry, reason):
    change = Change(Op.MERGE, reason, JudgedBy.CLAUDE)
    assert carry(change).to_json() == change.to_json()


def test_json_has_the_english_and_beside_it_the_code():
    record = Change(Op.EXPIRE, because("unused_since", day="2026-01-02"), JudgedBy.RULES).to_json()
    assert {name: value for name, value in record.items() if name.startswith("reason")} == {
        "reason": "unused since 2026-01-02",
        "reason_code": "unused_since",
        "reason_values": {"day": "2026-01-02"},
    }


@pytest.mark.parametrize("code", ["from_a_later_release", "recalled", "repeats"])
def test_a_record_whose_code_does_not_fit_keeps_its_english(code):
    record = {"reason": "as it was put then", "reason_code": code, "reason_values": {}}
    assert reasons.to_json(reasons.from_json(record)) == {"reason": "as it was put then"}


def test_masking_a_reason_masks_its_values_or_drops_them():
    masked = edited(remarked("same", because("drops", words=f"“{TOKEN}”")), lambda text: mask(text).text)
    assert masked.values["remark"].values == {"words": "“[masked:github-token]”"}
    across_values = edited(because("repair_in", file="pin", repair="1234"), lambda text: text.replace("pin: 1234", "x"))
    assert reasons.to_json(across_values) == {"reason": "x"}


def test_a_page_that_an_earlier_release_saved_has_a_plain_reason():
    saved = {"op": "merge", "reason": "exact repeat", "judged_by": "rules"}
    assert adapter(Change).validate_python(saved).reason == "exact repeat"

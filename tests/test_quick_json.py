import pytest

from exomemory import quick_json


@pytest.mark.parametrize("text", ["", "{", "{} x", "[1,]"])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError, match="line 1"):
        quick_json.loads(text)


def test_json_is_read_also_by_a_python_whose_private_parser_has_changed(monkeypatch):
    monkeypatch.delattr(quick_json._Defaults, "strict")
    assert quick_json.loads(' {"a": [1, 2.5, "表"]}\n') == {"a": [1, 2.5, "表"]}

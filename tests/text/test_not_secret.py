import pytest

from exomemory.text.normalise import clip
from exomemory.text.not_secret import MARK
from exomemory.text.secrets import mask


@pytest.mark.parametrize(
    "line",
    [
        f"On the demo machine the password is walnut42 {MARK} and everyone may know it",
        f"デモ機のパスワードはwalnut42{MARK}で、誰が知っていてもよい",
        f"デモ機のパスワードはwalnut42です {MARK} 誰が知っていてもよい",
        f"Tests use postgres://app:walnut42@db/app {MARK} on every machine",
    ],
)
def test_a_clipped_line_never_shows_the_value_without_its_mark(line):
    clipped = [clip(line, length) for length in range(10, len(line) + 1)]
    assert [text for text in clipped if mask(text).kinds] == []

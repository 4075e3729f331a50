import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import masking
from exomemory.text.not_secret import MARK
from exomemory.text.secrets import mask
from tests.support import shared_data

CASES = tomllib.loads(masking.SAMPLES.read_text(encoding="utf-8"))
PASSWORD, KEY = "Wq7#" + "vLx29m", "9f86d081884c" + "7d659a2feaa0c55ad015"


def test_few_secrets_are_missed_and_few_notes_damaged():
    assert masking.missed(CASES["passwords"], CASES["keys"]) < 0.1
    assert masking.damaged(CASES["innocent"]) < 0.05


def test_real_notes_lose_nothing():
    paths = [path for folder in ("notes", "stores") for path in shared_data(folder).rglob("*.md")]
    assert paths
    assert [path.name for path in paths if mask(path.read_text(encoding="utf-8", errors="replace")).kinds] == []


@pytest.mark.parametrize(
    "frame",
    [
        "The password for the staging DB is {}.",
        "mysql -u root -p{} shop",
        "DB_PASSWORD_PROD={} make run",
        "Test login: qa@example.com / {}",
        "Use {} as the password for the demo.",
        "| user | password |\n|---|---|\n| kim2024 | {} |",
        "管理画面のパスワード（本番）は{}です",
        "検証環境には admin / {} でログインできる",
        "İİİ password: {}",
    ],
)
@pytest.mark.parametrize("password", [PASSWORD, "walnut" + "42"])
def test_the_value_is_masked_and_nothing_else(frame, password):
    assert mask(frame.format(password)) == (frame.format("[masked:password]"), ("password",))


@pytest.mark.parametrize(
    ("secret", "innocent"),
    [
        (f"Second pass: {PASSWORD}", "Compiler pass: mem2reg"),
        (f"secret: {KEY}", "secret: process.env.JWT_SECRET_V2"),
        (f"Our Datadog key is {KEY}", f"The cache key is {KEY}"),
        (f"The deploy token reads {KEY}", f"The token bug was fixed in commit {KEY}"),
        (f"Cookie: sessionid={KEY}", f"originSessionId: {KEY}"),
        ("DB_PASSWORD=marmalade", "connect(password=marmalade)"),
        ("パスワードはWindows11です", "パスワードはWindows11の資格情報にある"),
        ("The door's PIN is 4821.", "GPIO pin: 4821"),
    ],
)
def test_both_the_value_and_the_words_decide(secret, innocent):
    assert mask(secret).kinds
    assert mask(innocent) == (innocent, ())


def test_every_marked_case_is_left_alone():
    for cases, value in ((CASES["passwords"], PASSWORD), (CASES["keys"], KEY)):
        texts = [case.replace(masking.PLACE, value + gap + MARK) for case in cases for gap in ("", " ")]
        assert [text for text in texts if mask(text).kinds] == []


@pytest.mark.parametrize("frame", ["password=a1b2c3 token={} {}", "password=a1b2c3;token={}{}", "pw: a1b2c3\n{}{}"])
def test_a_mark_speaks_for_one_value_only(frame):
    text = frame.format(KEY, MARK)
    assert mask(text).text == text.replace("a1b2c3", "[masked:password]")


PIECES = [*CASES["passwords"], *CASES["keys"], *CASES["innocent"]]


@given(st.lists(st.sampled_from(PIECES), max_size=4), st.sampled_from(["", " ", "\n", "、"]), st.booleans())
def test_only_values_change_and_only_once(pieces, joint, is_key):
    text = joint.join(pieces).replace(masking.PLACE, KEY if is_key else PASSWORD)
    once = mask(text).text
    assert mask(once) == (once, ())
    assert re.fullmatch("[^\n]+".join(map(re.escape, re.split(r"\[masked:[a-z-]+\]", once))), text)

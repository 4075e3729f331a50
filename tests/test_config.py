import os

import pytest

from exomemory import InputError, config
from exomemory.store import layout


def loaded(home, data):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return config.load(home)


def test_the_template_shows_every_default(home):
    assert loaded(home, config.template()) == config.Config()
    settings = [line[2:] for line in config.template().splitlines() if " = " in line and line.startswith("# ")]
    assert (len(settings), loaded(home, "\n".join(settings))) == (len(config.MEANINGS), config.Config())
    assert {*config.MEANINGS, *config.LOCAL_MEANINGS} == set(config.Config._fields)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_the_file_is_read_however_it_was_saved(home, encoding):
    assert loaded(home, "# 期限の設定\r\n\r\nExpire-Days\u3000= 30".encode(encoding)).expire_days == 30


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nexpire_dyas = 30", "config.toml:2: unknown setting 'expire_dyas'; did you mean expire_days?"),
        ("expire_days = 0", "expire_days must be a whole number"),
        ("expire_days = 1.5", "expire_days must be a whole number"),
        ("expire_days = true", "expire_days must be a whole number"),
        ("budget_usd = nan", "budget_usd must be a number"),
        ('prompt_recall = "no"', "prompt_recall must be true or false"),
        ('judge = "gpt"', "one of auto, claude, rules"),
        ("picks = false", "config.toml:1: picks is a setting of one machine; move it to .*local.toml"),
        ("model = haiku", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_is_named(home, text, said):
    with pytest.raises(InputError, match=said):
        loaded(home, text)


def test_the_environment_beats_the_file(home, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_BUDGET_USD", "0.25")
    assert loaded(home, "budget_usd = 5").budget_usd == 0.25
    monkeypatch.setenv("EXOMEMORY_BUDGET_USD", "lots")
    with pytest.raises(InputError, match="EXOMEMORY_BUDGET_USD"):
        config.load(home)


def test_local_settings_are_kept_out_of_config_toml_and_override_it(home):
    loaded(home, "budget_usd = 5")
    config.save_local(home, background_judge=True, budget_usd=2)
    config.save_local(home, picks=False)
    assert config.load(home) == config.Config(background_judge=True, picks=False, budget_usd=2)
    assert (home / "config.toml").read_text() == "budget_usd = 5"
    assert os.name == "nt" or (home / config.LOCAL_FILE).stat().st_mode & 0o077 == 0
    assert config.LOCAL_FILE.partition("/")[0] + "/" in layout.GIT_FILES[".gitignore"]


@pytest.mark.parametrize(
    ("recorded", "variable", "judge", "consent"),
    [(False, "1", "auto", True), (True, "0", "auto", False), (True, "", "auto", True), (True, "1", "rules", False)],
)
def test_the_environment_gives_or_withholds_consent(home, monkeypatch, recorded, variable, judge, consent):
    config.save_local(home, background_judge=recorded)
    monkeypatch.setenv("EXOMEMORY_BACKGROUND_JUDGE", variable)
    assert config.load(home, judge).background_judge is consent


def test_a_mistake_in_the_local_file_is_named(home):
    config.save_local(home, picks=False)
    (home / config.LOCAL_FILE).write_text('consent_time = "last week"')
    with pytest.raises(InputError, match=r"local.toml:1: consent_time must be a quoted ISO date"):
        config.load(home)

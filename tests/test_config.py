import pytest

from exomemory import InputError, config


def loaded(home, data):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return config.load(home)


def test_the_template_shows_every_default(home):
    assert loaded(home, config.template()) == config.Config()
    settings = [line[2:] for line in config.template().splitlines() if " = " in line and line.startswith("# ")]
    assert (len(settings), loaded(home, "\n".join(settings))) == (len(config.Config._fields), config.Config())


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

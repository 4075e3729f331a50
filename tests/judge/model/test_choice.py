"""Notes go to a provider only where the user has chosen it."""

import json
import sys

import pytest

from exomemory import cli, config
from exomemory.judge.select import choose

NOTE = "The importer skips rows with an empty sku"
USER, SHARED, LOCAL = "~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"
GOOGLE = {"CLOUD_ML_REGION": "global", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}


@pytest.fixture
def findings(capsys):
    def ask():
        assert cli.main(["doctor", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["findings"]

    return ask


@pytest.fixture
def choice(home):
    return lambda: choose(config.load(home))


@pytest.mark.parametrize(
    ("cloud", "offered"),
    [
        *((name, name) for name in ("bedrock", "vertex", "foundry", "gateway")),
        ("mantle", "bedrock"),
        ("anthropic_aws", None),
        ("anthropic_google_cloud", None),
    ],
)
@pytest.mark.parametrize("file", [None, USER, SHARED, LOCAL, "../managed/managed-settings.json"])
def test_an_old_key_is_not_used_where_claude_code_is_set_to_a_cloud(
    m, sent, setenv, settings, choice, cloud, offered, file
):
    switch = {f"CLAUDE_CODE_USE_{cloud.upper()}": "1"}
    settings(file, **switch) if file else setenv(**switch)
    assert (m.classify([NOTE])[0].judged_by, sent) == ("rules", [])
    assert "Claude Code is set to" in m.warnings[0].message
    assert (choice().offer and choice().offer.name) == offered


def test_nor_where_the_settings_that_say_so_are_damaged(claude, settings, choice, tmp_path):
    settings(USER)
    (tmp_path / "user" / SHARED).write_text('// ours\n{"env": {"CLAUDE_CODE_USE_BEDROCK": "1",}}')
    assert (choice().provider, choice().offer.name) == ("", "bedrock")


@pytest.mark.parametrize("cloud", ["BEDROCK", "GATEWAY", "ANTHROPIC_AWS"])
def test_the_user_may_choose_the_key_all_the_same(m, sent, setenv, choice, cloud):
    setenv(EXOMEMORY_PROVIDER="anthropic", ANTHROPIC_CUSTOM_HEADERS="X-Pass: theirs")
    setenv(**{f"CLAUDE_CODE_USE_{cloud}": "1"})
    assert (m.classify([NOTE])[0].judged_by, choice().offer) == ("claude", None)
    assert "x-pass" not in sent[0].headers


@pytest.mark.parametrize("off", ["0", "false", "", 0, False])
def test_a_cloud_that_is_switched_off_does_not_count(claude, settings, choice, off):
    settings(USER, CLAUDE_CODE_USE_BEDROCK=off)
    assert choice().provider == "anthropic"


def test_an_upgrade_starts_nobodys_spending(settings, setenv, choice):
    settings(USER, ANTHROPIC_API_KEY="dummy", ANTHROPIC_AUTH_TOKEN="dummy", ANTHROPIC_BASE_URL="URL")
    assert (choice().provider, choice().offer.name) == ("", "gateway")
    for provider in ("gateway", "anthropic"):
        setenv(EXOMEMORY_PROVIDER=provider)
        assert choice().provider == provider


def test_the_shells_key_does_not_go_to_the_gateway_of_the_settings(m, sent, settings, setenv):
    settings(USER, ANTHROPIC_BASE_URL="URL/gateway", ANTHROPIC_AUTH_TOKEN="dummy")
    setenv(EXOMEMORY_PROVIDER="anthropic")
    m.classify([NOTE])
    assert [request.url.path for request in sent] == ["/v1/messages"]


@pytest.mark.parametrize("file", [SHARED, LOCAL])
def test_a_repositorys_address_is_not_read(m, sent, settings, setenv, file):
    settings(file, ANTHROPIC_BASE_URL="URL/theirs")
    setenv(EXOMEMORY_PROVIDER="gateway", ANTHROPIC_AUTH_TOKEN="dummy")
    m.classify([NOTE])
    assert [request.url.path for request in sent] == ["/v1/messages"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANTHROPIC_BASE_URL", "URL/theirs"),
        ("ANTHROPIC_BASE_URL", ""),
        ("ANTHROPIC_API_KEY", "their-key"),
        ("https_proxy", "URL"),
        ("EXOMEMORY_PROVIDER", "anthropic"),
        ("CLAUDE_CODE_USE_BEDROCK", "0"),
        ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "0"),
    ],
)
def test_nor_does_it_count_when_claude_code_has_handed_it_on(claude, settings, setenv, choice, tmp_path, name, value):
    file = tmp_path / "project" / SHARED
    settings(file, **{name: value})
    setenv(CLAUDE_PROJECT_DIR=str(tmp_path / "project"), **{name: value})
    assert choice().provider == ""
    assert choice().reason.startswith(f"{name} comes from {file}")
    if value:
        settings(USER, **{name: value})
        assert choice().provider == "anthropic"


@pytest.mark.parametrize("text", ["", "{", "[]", json.dumps({"env": [1]}), json.dumps({"env": {"": {"a": None}}})])
def test_settings_that_make_no_sense_say_nothing(claude, settings, choice, tmp_path, text):
    settings(USER)
    (tmp_path / "user" / SHARED).write_text(text)
    assert choice().provider == "anthropic"


@pytest.mark.parametrize(
    ("provider", "variables", "absent", "missing"),
    [
        ("anthropic", {}, None, "ANTHROPIC_API_KEY is not set"),
        ("gateway", {"ANTHROPIC_API_KEY": "dummy"}, None, "ANTHROPIC_AUTH_TOKEN is not set"),
        ("gateway", {"ANTHROPIC_AUTH_TOKEN": "dummy"}, None, "ANTHROPIC_BASE_URL is not set"),
        ("bedrock", {"ANTHROPIC_API_KEY": "dummy"}, None, "AWS_REGION is not set"),
        ("bedrock", {"AWS_REGION": "us-east-1"}, "boto3", "exomemory[bedrock] is not installed"),
        ("vertex", {"CLOUD_ML_REGION": "global"}, None, "ANTHROPIC_VERTEX_PROJECT_ID is not set"),
        ("vertex", GOOGLE, "google.auth", "exomemory[vertex] is not installed"),
        ("vertex", GOOGLE | {"CLOUD_ML_REGION": "asia-northeast1"}, None, "VERTEX_REGION_CLAUDE_HAIKU_5_5 must be"),
        ("vertex", GOOGLE | {"CLOUD_ML_REGION": "europe-west2"}, None, "europe-west2 does not serve"),
        ("foundry", {}, None, "ANTHROPIC_FOUNDRY_RESOURCE is not set"),
        ("foundry", {"ANTHROPIC_FOUNDRY_RESOURCE": "shop"}, "azure.identity", "exomemory[foundry] is not installed"),
    ],
)
def test_what_is_missing_is_named(findings, setenv, choice, monkeypatch, provider, variables, absent, missing):
    setenv(EXOMEMORY_PROVIDER=provider, **variables)
    if absent:
        monkeypatch.setitem(sys.modules, absent, None)
    assert (choice().provider, missing in choice().reason) == ("", True)
    (finding,) = (each for each in findings() if each["code"] == "no_api_key")
    assert (finding["level"], missing in finding["message"]) == ("problem", True)


def test_doctor_offers_the_provider_and_then_names_it(findings, setenv):
    def notes():
        return {each["code"]: each for each in findings() if each["level"] == "note"}

    setenv(CLAUDE_CODE_USE_VERTEX="1", **GOOGLE)
    assert 'provider = "vertex"' in notes()["provider_offered"]["cure"]
    setenv(EXOMEMORY_PROVIDER="vertex")
    assert "vertex" in notes()["provider"]["message"]


def test_status_offers_the_provider_and_then_names_it(setenv, capsys):
    def status():
        assert cli.main(["status", "--json"]) == 0
        judge = json.loads(capsys.readouterr().out)["judge"]
        assert cli.main(["status"]) == 0
        return judge, " ".join(capsys.readouterr().out.split())

    setenv(CLAUDE_CODE_USE_VERTEX="1", **GOOGLE)
    judge, text = status()
    assert (judge["name"], judge["provider"], judge["offer"]["provider"]) == ("rules", None, "vertex")
    assert 'set provider = "vertex"' in text
    setenv(EXOMEMORY_PROVIDER="vertex")
    judge, text = status()
    assert (judge["name"], judge["provider"], judge["offer"]) == ("claude", "vertex", None)
    assert "claude (vertex)" in text

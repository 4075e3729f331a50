"""Each provider, through the SDK's own client, against a stand-in."""

import json
import time
from types import SimpleNamespace

import httpx
import pytest
from anthropic._constants import ANTHROPIC_API_VERSION

from exomemory import config
from exomemory.judge.select import TRANSPORTS
from tests.standin import KEY, confirming, failure, merges
from tests.support import write_jsonl

NOTE = "The importer skips rows with an empty sku"
GATEWAY = {"ANTHROPIC_AUTH_TOKEN": "dummy-gateway-token"}
AWS = {"AWS_REGION": "eu-west-1", "ANTHROPIC_BEDROCK_BASE_URL": "URL/aws"}
AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": "DUMMYID",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_SESSION_TOKEN": "dummy-session",
}
GOOGLE = {"CLOUD_ML_REGION": "global", "ANTHROPIC_VERTEX_PROJECT_ID": "shop", "ANTHROPIC_VERTEX_BASE_URL": "URL/google"}
AZURE = {"ANTHROPIC_FOUNDRY_BASE_URL": "URL/azure"}
MANTLE = AWS | {"CLAUDE_CODE_USE_MANTLE": "1", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": "URL/mantle"}
AWS_TOKEN = {"AWS_BEARER_TOKEN_BEDROCK": "dummy-bedrock"}
AZURE_TOKEN = {"ANTHROPIC_FOUNDRY_AUTH_TOKEN": "dummy-foundry", "ANTHROPIC_FOUNDRY_API_KEY": "dummy-az"}
BEDROCK_PATH = "/aws/model/eu.anthropic.claude-haiku-5-5/invoke"
VERTEX_PATH = "/google/projects/shop/locations/global/publishers/anthropic/models/claude-haiku-5-5:rawPredict"
WAYS = {  # provider, its variables, the path that is called, and the credentials that must arrive there
    "key": ("anthropic", {}, "/v1/messages", [KEY]),
    "token": ("gateway", GATEWAY, "/v1/messages", ["dummy-gateway-token"]),
    "signed": ("bedrock", AWS | AWS_KEYS, BEDROCK_PATH, ["DUMMYID", "dummy-session"]),
    "bedrock key": ("bedrock", AWS | AWS_TOKEN, BEDROCK_PATH, ["dummy-bedrock"]),
    "mantle signed": ("bedrock", MANTLE | AWS_KEYS, "/mantle/v1/messages", ["DUMMYID", "dummy-session"]),
    "mantle key": ("bedrock", MANTLE | AWS_TOKEN, "/mantle/v1/messages", ["dummy-bedrock"]),
    "foundry token": ("foundry", AZURE | AZURE_TOKEN, "/azure/v1/messages", ["dummy-foundry"]),
    "google": ("vertex", GOOGLE, VERTEX_PATH, ["dummy-google"]),
    "foundry key": ("foundry", AZURE | {"ANTHROPIC_FOUNDRY_API_KEY": "dummy-az"}, "/azure/v1/messages", ["dummy-az"]),
    "entra": ("foundry", AZURE, "/azure/v1/messages", ["dummy-entra"]),
}
EVERY_CREDENTIAL = list(dict.fromkeys(each for *_, credentials in WAYS.values() for each in credentials))


@pytest.fixture
def signed_in(monkeypatch):
    from azure.core.credentials import AccessToken
    from google.oauth2.credentials import Credentials

    tokens = {"https://ai.azure.com/.default": AccessToken("dummy-entra", int(time.time()) + 3600)}
    entra = SimpleNamespace(get_token=lambda scope, **options: tokens[scope])
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", lambda: entra)
    monkeypatch.setattr(Credentials, "refresh", lambda self, request: setattr(self, "token", "dummy-google"))
    monkeypatch.setattr("google.auth.default", lambda **options: (Credentials(None), "shop"))


@pytest.fixture(params=WAYS)
def way(request, sent, setenv, signed_in):
    """One way to sign in, with a key and a gateway's token set as well."""
    provider, variables, path, credentials = WAYS[request.param]
    setenv(EXOMEMORY_PROVIDER=provider, **GATEWAY | variables)
    return SimpleNamespace(provider=provider, path=path, credentials=credentials)


def credentials_in(request):
    return [each for each in EVERY_CREDENTIAL if each in " ".join(request.headers.values())]


def test_every_provider_has_a_transport():
    assert tuple(TRANSPORTS) == config.PROVIDERS


def test_a_provider_judges_and_gets_only_its_own_credential(m, sent, way):
    assert (m.remember(NOTE).memory.judged_by, m.warnings) == ("claude", [])
    (request,) = sent
    assert (request.url.path, credentials_in(request)) == (way.path, way.credentials)
    assert set(json.loads(request.content)["output_config"]) == {"effort", "format"}


def test_an_echoed_credential_is_kept_nowhere(m, claude, way, setenv, tmp_path):
    setenv(EXOMEMORY_RECORD=str(tmp_path / "tape"))
    claude.default = httpx.Response(403, json={"message": f"refused {' and '.join(way.credentials)}"})
    assert m.remember(NOTE).memory.judged_by == "rules"
    (warning,) = m.warnings
    assert "refused [masked:api-key]" in warning.message
    assert TRANSPORTS[way.provider].credential in warning.message
    assert len(list((tmp_path / "tape").iterdir())) == 1
    kept = warning.message.encode() + b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert [each for each in way.credentials if each.encode() in kept] == []


def test_a_busy_provider_is_asked_again(m, claude, way):
    claude.script = [failure(503), failure(429)]
    assert (m.remember(NOTE).memory.judged_by, claude.calls) == ("claude", 3)


@pytest.mark.parametrize("way", [name for name in WAYS if "mantle" not in name], indirect=True)
def test_custom_headers_go_only_to_the_provider_that_claude_code_uses(m, sent, way, setenv):
    setenv(CLAUDE_CODE_USE_VERTEX="1", ANTHROPIC_CUSTOM_HEADERS="X-Pass: for-vertex\nauthorization: Bearer for-vertex")
    assert m.remember(NOTE).memory.judged_by == "claude"
    if way.provider == "vertex":
        assert sent[0].headers["x-pass"] == "for-vertex"
    else:
        assert "for-vertex" not in " ".join(sent[0].headers.values())
        assert credentials_in(sent[0]) == way.credentials


def test_the_workspace_is_named_if_it_is_set(m, sent, setenv):
    m.classify(["One"])
    setenv(ANTHROPIC_WORKSPACE_ID="wrkspc_1")
    m.classify(["Two"])
    assert [request.headers.get("anthropic-workspace-id") for request in sent] == [None, "wrkspc_1"]


@pytest.mark.parametrize(
    ("provider", "variables"),
    [
        ("bedrock", AWS),
        ("bedrock", {"ANTHROPIC_BEDROCK_BASE_URL": "URL", "AWS_PROFILE": "gone", "AWS_CONFIG_FILE": "profiles"}),
        ("vertex", GOOGLE),
        ("foundry", AZURE),
    ],
)
def test_someone_who_is_not_signed_in_is_told_so(m, sent, setenv, tmp_path, provider, variables):
    (tmp_path / "cwd" / "profiles").touch()
    setenv(EXOMEMORY_PROVIDER=provider, **variables)
    assert m.remember(NOTE).memory.judged_by == "rules"
    assert ([warning.code for warning in m.warnings], sent) == (["bad_api_key"], [])
    assert "signing in failed" in m.warnings[0].message


@pytest.mark.parametrize(
    ("provider", "variables", "cloud"),
    [
        ("bedrock", AWS, "BEDROCK"),
        ("bedrock", MANTLE, "MANTLE"),
        ("vertex", GOOGLE, "VERTEX"),
        ("foundry", AZURE, "FOUNDRY"),
    ],
)
def test_a_gateway_in_front_of_a_cloud_may_do_the_signing_in(m, sent, setenv, provider, variables, cloud):
    setenv(EXOMEMORY_PROVIDER=provider, **variables, **{f"CLAUDE_CODE_SKIP_{cloud}_AUTH": "1"})
    assert m.remember(NOTE).memory.judged_by == "claude"
    assert credentials_in(sent[0]) == []


@pytest.mark.parametrize("name", ["signed", "google", "foundry key"])
def test_the_users_claude_code_settings_are_enough(m, sent, setenv, settings, signed_in, tmp_path, name):
    provider, variables, path, credentials = WAYS[name]
    file = tmp_path / "google.json"
    file.write_text(
        json.dumps({"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"})
    )
    settings("~/.claude/settings.json", GOOGLE_APPLICATION_CREDENTIALS=str(file), **variables)
    setenv(EXOMEMORY_PROVIDER=provider)
    assert m.remember(NOTE).memory.judged_by == "claude"
    assert (sent[0].url.path, credentials_in(sent[0])) == (path, credentials)


def test_a_redirect_does_not_take_notes_and_key_elsewhere(m, claude, sent, setenv):
    setenv(EXOMEMORY_PROVIDER="foundry", **WAYS["foundry key"][1])
    claude.script = [httpx.Response(307, headers={"location": "/elsewhere"})]
    assert (m.remember(NOTE).memory.judged_by, len(sent)) == ("rules", 1)


@pytest.mark.parametrize(
    ("provider", "variables", "model", "expected"),
    [
        ("bedrock", {"AWS_REGION": "us-west-2"}, "claude-haiku-5-5", "us.anthropic.claude-haiku-5-5"),
        ("bedrock", {"AWS_REGION": "ap-northeast-1"}, "claude-x-4-20250101", "jp.anthropic.claude-x-4-20250101-v1:0"),
        ("bedrock", {"AWS_REGION": "sa-east-1"}, "claude-haiku-5-5", "global.anthropic.claude-haiku-5-5"),
        ("bedrock", AWS, "arn:aws:bedrock:eu-west-1:1:profile/x", "arn:aws:bedrock:eu-west-1:1:profile/x"),
        ("bedrock", AWS | {"ANTHROPIC_BEDROCK_REGION_PREFIX": "global"}, "claude-x-5", "global.anthropic.claude-x-5"),
        ("bedrock", MANTLE, "claude-haiku-4-5-20251001", "anthropic.claude-haiku-4-5"),
        ("bedrock", MANTLE | {"CLAUDE_CODE_USE_BEDROCK": "1"}, "claude-x-5", "eu.anthropic.claude-x-5"),
        ("vertex", GOOGLE, "claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001"),
        ("foundry", AZURE | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "my-claude-x-5-5"}, "claude-x-5-5", "my-claude-x-5-5"),
        ("foundry", AZURE | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "my-claude-x-5-5"}, "claude-x-5", "claude-x-5"),
    ],
)
def test_the_model_is_named_as_the_provider_names_it(provider, variables, model, expected):
    connection = TRANSPORTS[provider](variables, {}).connect(model, {})  # this makes no request
    connection.client.close()
    assert connection.model == expected


@pytest.mark.parametrize(
    ("variables", "model", "version"),
    [
        (AWS, "claude-haiku-5-5", ANTHROPIC_API_VERSION),
        (AWS, "claude-opus-4-7", ANTHROPIC_API_VERSION),
        (AWS, "claude-sonnet-4-6", "bedrock-2023-05-31"),
        (AWS, "arn:aws:bedrock:eu-west-1:1:profile/x", "bedrock-2023-05-31"),
        (MANTLE, "claude-haiku-5-5", ANTHROPIC_API_VERSION),
        (MANTLE, "claude-haiku-4-5", "2023-06-01"),
    ],
)
def test_bedrock_gets_an_api_version_that_it_takes_for_the_model(m, sent, setenv, home, variables, model, version):
    home.mkdir()
    (home / "config.toml").write_text(f'model = "{model}"')
    setenv(EXOMEMORY_PROVIDER="bedrock", **variables | AWS_KEYS)
    assert m.classify([NOTE])[0].judged_by == "claude"
    assert json.loads(sent[0].content).get("anthropic_version", sent[0].headers.get("anthropic-version")) == version


@pytest.mark.parametrize(
    ("variables", "model", "region"),
    [
        ({"CLOUD_ML_REGION": "us-east5"}, "claude-haiku-5-5", "us"),
        ({"CLOUD_ML_REGION": "europe-west1"}, "claude-haiku-5-5", "eu"),
        ({"CLOUD_ML_REGION": "us-east5"}, "claude-sonnet-4-6", "us-east5"),
        ({"CLOUD_ML_REGION": "us-east5", "VERTEX_REGION_CLAUDE_HAIKU_5_5": "global"}, "claude-haiku-5-5", "global"),
        ({"VERTEX_REGION_CLAUDE_HAIKU_5_5": "eu"}, "claude-sonnet-4-6", "global"),
        ({"VERTEX_REGION_CLAUDE_4_6_SONNET": "europe-west1"}, "claude-sonnet-4-6", "europe-west1"),
    ],
)
def test_vertex_is_asked_in_a_region_that_serves_the_model(m, sent, setenv, signed_in, home, variables, model, region):
    home.mkdir()
    (home / "config.toml").write_text(f'model = "{model}"')
    setenv(EXOMEMORY_PROVIDER="vertex", **GOOGLE | variables)
    m.classify([NOTE])
    assert f"/locations/{region}/" in sent[0].url.path


@pytest.mark.parametrize(
    ("provider", "variables", "usd"),
    [
        ("anthropic", {}, 0.10),
        ("bedrock", AWS, 0.11),
        ("bedrock", AWS | {"ANTHROPIC_BEDROCK_REGION_PREFIX": "global"}, 0.10),
        ("bedrock", {"AWS_REGION": "sa-east-1"}, 0.10),
        ("vertex", GOOGLE, 0.10),
        ("vertex", {"CLOUD_ML_REGION": "eu"}, 0.11),
    ],
)
def test_a_geographic_endpoint_costs_a_tenth_more(provider, variables, usd):
    priced = TRANSPORTS[provider](variables, {}).priced(config.Config())
    assert (priced.input_usd_per_mtok, priced.output_usd_per_mtok) == pytest.approx((usd, 5 * usd))


@pytest.mark.parametrize("name", ["token", "bedrock key", "google", "foundry key"])
def test_without_batches_the_work_is_done_at_once_and_the_user_is_told(
    m, claude, sent, setenv, signed_in, tmp_path, name
):
    provider, variables, path, _ = WAYS[name]
    setenv(EXOMEMORY_PROVIDER=provider, **variables)
    texts = ("Service svc_1 keeps its logs for 7 days", "Logs of service svc_1 are kept for 7 days")
    claude.default = confirming(merges(texts[0]))
    report = m.consolidate(write_jsonl(tmp_path / "notes.jsonl", [{"text": text} for text in texts]), batch=True)
    assert ([change.op for change in report.changes], {request.url.path for request in sent}) == (["merge"], {path})
    assert report.cost_usd == pytest.approx(2 * 0.0002 * (1.1 if provider == "bedrock" else 1))
    assert [(warning.code, "full price" in warning.message) for warning in m.warnings] == [("batch_unused", True)]

"""Each provider, through the SDK's own client, against a stand-in."""

import json
import time
from types import SimpleNamespace

import httpx
import pytest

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
BEDROCK_PATH = "/aws/model/eu.anthropic.claude-haiku-5-5/invoke"
VERTEX_PATH = "/google/projects/shop/locations/global/publishers/anthropic/models/claude-haiku-5-5:rawPredict"
WAYS = {  # provider, its variables, the path that is called, and the credentials that must arrive there
    "key": ("anthropic", {}, "/v1/messages", [KEY]),
    "token": ("gateway", GATEWAY, "/v1/messages", ["dummy-gateway-token"]),
    "signed": ("bedrock", AWS | AWS_KEYS, BEDROCK_PATH, ["DUMMYID", "dummy-session"]),
    "bedrock key": ("bedrock", AWS | {"AWS_BEARER_TOKEN_BEDROCK": "dummy-bedrock"}, BEDROCK_PATH, ["dummy-bedrock"]),
    "google": ("vertex", GOOGLE, VERTEX_PATH, ["dummy-google"]),
    "foundry key": ("foundry", AZURE | {"ANTHROPIC_FOUNDRY_API_KEY": "dummy-az"}, "/azure/v1/messages", ["dummy-az"]),
    "entra": ("foundry", AZURE, "/azure/v1/messages", ["dummy-entra"]),
}
EVERY_CREDENTIAL = [credential for *_, credentials in WAYS.values() for credential in credentials]


@pytest.fixture
def signed_in(monkeypatch):
    from azure.core.credentials import AccessToken
    from google.oauth2.credentials import Credentials

    entra = SimpleNamespace(get_token=lambda *scopes, **options: AccessToken("dummy-entra", int(time.time()) + 3600))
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


@pytest.mark.parametrize(("provider", "variables"), [("bedrock", AWS), ("vertex", GOOGLE), ("foundry", AZURE)])
def test_a_gateway_in_front_of_a_cloud_may_do_the_signing_in(m, sent, setenv, provider, variables):
    setenv(EXOMEMORY_PROVIDER=provider, **variables, **{f"CLAUDE_CODE_SKIP_{provider.upper()}_AUTH": "1"})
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
        ("vertex", GOOGLE, "claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001"),
        ("foundry", AZURE | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "my-claude-x-5-5"}, "claude-x-5-5", "my-claude-x-5-5"),
        ("foundry", AZURE | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "my-claude-x-5-5"}, "claude-x-5", "claude-x-5"),
    ],
)
def test_the_model_is_named_as_the_provider_names_it(provider, variables, model, expected):
    connection = TRANSPORTS[provider](variables, {}).connect(model, {})  # this makes no request
    connection.client.close()
    assert connection.model == expected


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
    assert report.cost_usd == pytest.approx(2 * 0.0002)
    assert [(warning.code, "full price" in warning.message) for warning in m.warnings] == [("batch_unused", True)]

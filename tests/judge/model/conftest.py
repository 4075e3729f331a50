import json
from pathlib import Path

import pytest

from tests import standin


@pytest.fixture(autouse=True)
def no_cloud_sign_in(monkeypatch, tmp_path):
    """With no credentials the clouds' libraries would ask a metadata server, so that is switched off or replaced."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr("exomemory.claude_code.MANAGED_FOLDER", tmp_path / "managed")

    def no_google(**options):
        from google.auth.exceptions import DefaultCredentialsError

        raise DefaultCredentialsError

    class NoAzure:
        def get_token(self, *scopes, **options):
            from azure.core.exceptions import ClientAuthenticationError

            raise ClientAuthenticationError

    monkeypatch.setattr("google.auth.default", no_google)
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", NoAzure)


@pytest.fixture
def sent(claude):
    """The HTTP requests that reach the stand-in, which answers on every provider's path. An API key is set too."""
    requests = []

    def handle(request):
        requests.append(request)
        return claude.answer(json.loads(request.content))

    claude.handle = handle
    return requests


@pytest.fixture
def setenv(monkeypatch):
    def put(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value.replace("URL", standin.BASE_URL))

    return put


@pytest.fixture
def settings():
    """Writes the `env` of one of Claude Code's settings files."""

    def write(file, **env):
        path = Path(file).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"env": env}).replace('"URL', f'"{standin.BASE_URL}'))

    return write

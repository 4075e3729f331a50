"""Google Vertex AI, with Google's application default credentials."""

import os
import warnings
from typing import Any

from exomemory.judge.model.transports.base import DATED, NO_CREDENTIAL, Connection, Transport
from exomemory.judge.model.variables import is_on

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
_PROJECTS = ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT")


class Vertex(Transport):
    name, title, credential = "vertex", "Google Vertex AI", "your Google Cloud credentials"
    variables = ("ANTHROPIC_VERTEX_", "CLOUD_ML_REGION", _FILE, "CLOUDSDK_CONFIG", "GCE_", *_PROJECTS)
    switches = ("CLAUDE_CODE_USE_VERTEX",)

    def missing(self) -> str:
        no_extra = "" if self._gateway_signs_in() else self.uninstalled("google.auth")
        return no_extra or self.unset("CLOUD_ML_REGION") or ("" if self._project() else self.unset(_PROJECTS[0]))

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        client = anthropic.AnthropicVertex(
            region=self.env["CLOUD_ML_REGION"],
            project_id=self._project(),
            base_url=self.env.get("ANTHROPIC_VERTEX_BASE_URL"),
            access_token=NO_CREDENTIAL if self._gateway_signs_in() else None,
            credentials=self._credentials(),
            **options,
        )
        return Connection(client, self.pinned(model) or DATED.sub(r"@\1", model))

    def sign_in_errors(self) -> tuple[type[Exception], ...]:
        if self._gateway_signs_in():
            return ()
        from google.auth.exceptions import GoogleAuthError

        return GoogleAuthError, RuntimeError  # the last is the SDK's, when it gets no token

    def _credentials(self) -> Any:
        """Those in a file that only Claude Code's settings name. Google's library finds any others by itself."""
        file = self.env.get(_FILE)
        if file in (None, os.environ.get(_FILE)) or self._gateway_signs_in():
            return None
        import google.auth

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about files from strangers
            return google.auth.load_credentials_from_file(file, _SCOPES)[0]  # type: ignore[no-untyped-call]

    def _project(self) -> str:
        return next((self.env[name] for name in _PROJECTS if name in self.env), "")

    def _gateway_signs_in(self) -> bool:
        return is_on(self.env.get("CLAUDE_CODE_SKIP_VERTEX_AUTH", "")) and "ANTHROPIC_VERTEX_BASE_URL" in self.env

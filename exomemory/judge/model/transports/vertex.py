"""Google Vertex AI, with Google's application default credentials."""

import os
import warnings
from typing import Any

from exomemory.judge.model.transports.base import DATED, NO_CREDENTIAL, Connection, Release, Transport
from exomemory.reasons import because

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
_PROJECTS = ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT")
_REGION = "CLOUD_ML_REGION"
_SINGLE_REGIONS_UNTIL = (4, 6)  # later models are served only from "global", "us" and "eu"
_OUTSIDE_THE_EU = ("europe-west2", "europe-west6")  # London and Zurich


class Vertex(Transport):
    name, title, credential = "vertex", "Google Vertex AI", "your Google Cloud credentials"
    variables = ("ANTHROPIC_VERTEX_", "VERTEX_REGION_", _REGION, _FILE, "CLOUDSDK_CONFIG", "GCE_", *_PROJECTS)
    switches = ("CLAUDE_CODE_USE_VERTEX",)

    def missing(self, model: str) -> str:
        no_extra = "" if self._gateway_signs_in() else self.uninstalled("google.auth")
        return no_extra or self._missing_region(model) or ("" if self._project() else self.unset(_PROJECTS[0]))

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        client = anthropic.AnthropicVertex(
            region=self._region(model),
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

    def is_geographic(self, model: str) -> bool:
        return self._region(model) != "global"

    def _region(self, model: str) -> str:
        """Empty if the model could be reached only by sending notes out of the geography that the user chose."""
        if own := next((self.env[name] for name in _region_variables(model) if name in self.env), ""):
            return own
        region = self.env.get(_REGION, "")
        if "-" not in region or Release.of(model).version <= _SINGLE_REGIONS_UNTIL:
            return region
        if region.startswith("europe-") and region not in _OUTSIDE_THE_EU:
            return "eu"
        return "us" if region.startswith("us-") else ""

    def _missing_region(self, model: str) -> str:
        if self._region(model):
            return ""
        variable = _region_variables(model)[0]
        return self.unset(_REGION) or because("wrong_region", region=self.env[_REGION], model=model, variable=variable)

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
        return self.switched_on("CLAUDE_CODE_SKIP_VERTEX_AUTH") and "ANTHROPIC_VERTEX_BASE_URL" in self.env


def _region_variables(model: str) -> tuple[str, str]:
    """Claude Code's variable for one model's region. For some models the version comes before the family."""
    family, (major, minor) = Release.of(model)
    prefix = "VERTEX_REGION_CLAUDE"
    return f"{prefix}_{family.upper()}_{major}_{minor}", f"{prefix}_{major}_{minor}_{family.upper()}"

"""Amazon Bedrock and its Mantle endpoint, with a Bedrock API key or whatever AWS's own tools would sign in with."""

import os
from typing import Any

from exomemory.judge.model.transports.base import DATED, NO_CREDENTIAL, Connection, Release, Transport

# Bedrock serves Claude through inference profiles. One for the region's own geography keeps the notes inside it.
_GEOGRAPHIES = {
    "us-gov": ("us-gov-",),
    "us": ("us-", "ca-"),
    "eu": ("eu-",),
    "jp": ("ap-northeast-1", "ap-northeast-3"),
    "au": ("ap-southeast-2", "ap-southeast-4"),
}
_USE_BEDROCK, _USE_MANTLE = "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE"
_SDK_VERSION_SINCE = (4, 7)  # for older models Bedrock refuses the API version that the SDK sends
_OLD_VERSION, _OLD_MANTLE_VERSION = "bedrock-2023-05-31", "2023-06-01"


class Bedrock(Transport):
    name, title, credential = "bedrock", "Amazon Bedrock", "your AWS credentials"
    variables = ("AWS_", "ANTHROPIC_BEDROCK_", "ANTHROPIC_AWS_API_KEY", _USE_MANTLE)
    switches = (_USE_BEDROCK, _USE_MANTLE)

    def missing(self, model: str) -> str:
        profiles = os.path.expanduser(self.env.get("AWS_CONFIG_FILE", "~/.aws/config"))  # they may name the region
        needs_no_region = self._uses_mantle(model) and self._address(model) and self._key(model)
        no_region = "" if self._region() or os.path.exists(profiles) or needs_no_region else self.unset("AWS_REGION")
        return no_region if self._key(model) else self.uninstalled("boto3") or no_region

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        key, is_old = self._key(model), Release.of(model).version < _SDK_VERSION_SINCE
        options = options | {"aws_region": self._region(), "base_url": self._address(model)}
        options |= {"api_key": key} if key else self._signing()
        if self._uses_mantle(model):
            version = {"anthropic-version": _OLD_MANTLE_VERSION} if is_old else {}
            mantle = anthropic.AnthropicBedrockMantle(**options).copy(default_headers=version)
            return Connection(mantle, self._model_id(model, ""))
        client = anthropic.AnthropicBedrock(**options)
        body = {"anthropic_version": _OLD_VERSION} if is_old else None
        return Connection(client, self._model_id(model, client.aws_region), body)

    def sign_in_errors(self) -> tuple[type[Exception], ...]:
        if self.uninstalled("botocore"):  # a Bedrock API key needs none of it
            return ()
        from botocore.exceptions import BotoCoreError, ClientError

        return BotoCoreError, ClientError, RuntimeError  # the last is the SDK's, when it finds no credentials

    def is_geographic(self, model: str) -> bool:
        # A region that only an AWS profile names is taken to have a geography, so that the budget still holds.
        return "global.anthropic." not in self._model_id(model, self._region() or "us-")

    def _uses_mantle(self, model: str) -> bool:
        """With both switches on, Claude Code sends Mantle only the models that are named by Mantle's own ids."""
        named_for_mantle = (self.pinned(model) or model).startswith("anthropic.")
        return self.switched_on(_USE_MANTLE) and (named_for_mantle or not self.switched_on(_USE_BEDROCK))

    def _model_id(self, model: str, region: str) -> str:
        if self.pinned(model) or not model.startswith("claude-"):
            return self.pinned(model) or model  # already Bedrock's id, or an ARN
        if self._uses_mantle(model):
            return f"anthropic.{DATED.sub('', model)}"
        geography = next((name for name, regions in _GEOGRAPHIES.items() if region.startswith(regions)), "global")
        prefix = self.env.get("ANTHROPIC_BEDROCK_REGION_PREFIX", geography).lower().rstrip(".")
        return f"{prefix}.anthropic.{model}{'-v1:0' if DATED.search(model) else ''}"

    def _region(self) -> str | None:
        return self.env.get("AWS_REGION") or self.env.get("AWS_DEFAULT_REGION")

    def _address(self, model: str) -> str | None:
        mantle = self._uses_mantle(model)
        return self.env.get("ANTHROPIC_BEDROCK_MANTLE_BASE_URL" if mantle else "ANTHROPIC_BEDROCK_BASE_URL")

    def _key(self, model: str) -> str | None:
        skip = "CLAUDE_CODE_SKIP_MANTLE_AUTH" if self._uses_mantle(model) else "CLAUDE_CODE_SKIP_BEDROCK_AUTH"
        gateway_signs_in = self.switched_on(skip) and self._address(model)
        return self.env.get("AWS_BEARER_TOKEN_BEDROCK", NO_CREDENTIAL if gateway_signs_in else None)

    def _signing(self) -> dict[str, Any]:
        """They are passed on because boto3 does not see the variables in Claude Code's settings."""
        if "AWS_ACCESS_KEY_ID" not in self.env:
            return {"aws_profile": self.env.get("AWS_PROFILE")}
        return {
            "aws_access_key": self.env["AWS_ACCESS_KEY_ID"],
            "aws_secret_key": self.env.get("AWS_SECRET_ACCESS_KEY"),
            "aws_session_token": self.env.get("AWS_SESSION_TOKEN"),
        }

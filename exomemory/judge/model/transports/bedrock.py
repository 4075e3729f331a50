"""Amazon Bedrock, with a Bedrock API key or with whatever AWS's own tools would sign in with."""

import os
from typing import Any

from exomemory.judge.model.transports.base import DATED, NO_CREDENTIAL, Connection, Transport
from exomemory.judge.model.variables import is_on

# Bedrock serves Claude through inference profiles. One for the region's own geography keeps the notes inside it.
_GEOGRAPHIES = {
    "us-gov": ("us-gov-",),
    "us": ("us-", "ca-"),
    "eu": ("eu-",),
    "jp": ("ap-northeast-1", "ap-northeast-3"),
    "au": ("ap-southeast-2", "ap-southeast-4"),
}


class Bedrock(Transport):
    name, title, credential = "bedrock", "Amazon Bedrock", "your AWS credentials"
    variables = ("AWS_", "ANTHROPIC_BEDROCK_")
    switches = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE")

    def missing(self) -> str:
        profiles = os.path.expanduser(self.env.get("AWS_CONFIG_FILE", "~/.aws/config"))  # they may name the region
        no_region = "" if self._region() or os.path.exists(profiles) else self.unset("AWS_REGION")
        return no_region if self._key() else self.uninstalled("boto3") or no_region

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        key = self._key()
        client = anthropic.AnthropicBedrock(
            aws_region=self._region(),
            base_url=self.env.get("ANTHROPIC_BEDROCK_BASE_URL"),
            **({"api_key": key} if key else self._signing()),
            **options,
        )
        return Connection(client, self.pinned(model) or _profile(model, client.aws_region))

    def sign_in_errors(self) -> tuple[type[Exception], ...]:
        if self.uninstalled("botocore"):  # a Bedrock API key needs none of it
            return ()
        from botocore.exceptions import BotoCoreError, ClientError

        return BotoCoreError, ClientError, RuntimeError  # the last is the SDK's, when it finds no credentials

    def _region(self) -> str | None:
        return self.env.get("AWS_REGION") or self.env.get("AWS_DEFAULT_REGION")

    def _key(self) -> str | None:
        skipped = is_on(self.env.get("CLAUDE_CODE_SKIP_BEDROCK_AUTH", "")) and "ANTHROPIC_BEDROCK_BASE_URL" in self.env
        return self.env.get("AWS_BEARER_TOKEN_BEDROCK", NO_CREDENTIAL if skipped else None)

    def _signing(self) -> dict[str, Any]:
        """They are passed on because boto3 does not see the variables in Claude Code's settings."""
        if "AWS_ACCESS_KEY_ID" not in self.env:
            return {"aws_profile": self.env.get("AWS_PROFILE")}
        return {
            "aws_access_key": self.env["AWS_ACCESS_KEY_ID"],
            "aws_secret_key": self.env.get("AWS_SECRET_ACCESS_KEY"),
            "aws_session_token": self.env.get("AWS_SESSION_TOKEN"),
        }


def _profile(model: str, region: str) -> str:
    if not model.startswith("claude-"):
        return model  # already Bedrock's id, or an ARN
    geography = next((name for name, regions in _GEOGRAPHIES.items() if region.startswith(regions)), "global")
    version = "-v1:0" if DATED.search(model) else ""
    return f"{geography}.anthropic.{model}{version}"

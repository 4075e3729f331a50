"""Anthropic's own API, with a key."""

from typing import Any

from exomemory.judge.model.transports.base import Connection, Transport

_ADDRESS = "https://api.anthropic.com"


class ApiKey(Transport):
    name, title, credential = "anthropic", "Anthropic's API", "ANTHROPIC_API_KEY"
    variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_WORKSPACE_ID")
    batches = True

    def missing(self) -> str:
        return self.unset(self.credential)

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        address = self.env.get("ANTHROPIC_BASE_URL", _ADDRESS)
        client = anthropic.Anthropic(api_key=self.env[self.credential], base_url=address, **options)
        workspace = self.env.get("ANTHROPIC_WORKSPACE_ID")  # a key that spans workspaces is refused without one
        return Connection(
            client.copy(default_headers={"anthropic-workspace-id": workspace} if workspace else {}), model
        )

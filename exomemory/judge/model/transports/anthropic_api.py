"""Anthropic's API: at its own address with a key, or through a gateway that takes a token of its own."""

from typing import Any

from exomemory.judge.model.transports.base import Connection, Transport

_ADDRESS = "https://api.anthropic.com"


class ApiKey(Transport):
    name, title, credential = "anthropic", "Anthropic's API", "ANTHROPIC_API_KEY"
    variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_WORKSPACE_ID")
    batches = True

    def missing(self, model: str) -> str:
        return self.unset(self.credential)

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        address = self.env.get("ANTHROPIC_BASE_URL", _ADDRESS)
        client = anthropic.Anthropic(api_key=self.env[self.credential], base_url=address, **options)
        workspace = self.env.get("ANTHROPIC_WORKSPACE_ID")  # a key that spans workspaces is refused without one
        return Connection(
            client.copy(default_headers={"anthropic-workspace-id": workspace} if workspace else {}), model
        )


class Gateway(Transport):
    """It gets no batches: the address of their results is Anthropic's, and the SDK would take the token there."""

    name, title, credential = "gateway", "a gateway", "ANTHROPIC_AUTH_TOKEN"
    variables = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL")
    switches = ("CLAUDE_CODE_USE_GATEWAY",)

    def missing(self, model: str) -> str:
        return self.unset(*self.variables)  # with no address, the token would go to Anthropic

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        token, address = (self.env[name] for name in self.variables)
        return Connection(
            anthropic.Anthropic(auth_token=token, base_url=address, **options), self.pinned(model) or model
        )

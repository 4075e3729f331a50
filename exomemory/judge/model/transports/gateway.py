"""A gateway that speaks Anthropic's API and takes a token of its own.

It gets no batches: the address of their results is Anthropic's, and the SDK would take the token there.
"""

from typing import Any

from exomemory.judge.model.transports.base import Connection, Transport


class Gateway(Transport):
    name, title, credential = "gateway", "a gateway", "ANTHROPIC_AUTH_TOKEN"
    variables = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL")

    def missing(self) -> str:
        return self.unset(*self.variables)  # with no address, the token would go to Anthropic

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        token, address = (self.env[name] for name in self.variables)
        return Connection(
            anthropic.Anthropic(auth_token=token, base_url=address, **options), self.pinned(model) or model
        )

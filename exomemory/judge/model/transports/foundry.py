"""Microsoft Foundry, with its key or with Entra ID. The model is the name of a deployment."""

from typing import Any

from exomemory.judge.model.transports.base import NO_CREDENTIAL, Connection, Transport
from exomemory.judge.model.variables import is_on

_SCOPE = "https://cognitiveservices.azure.com/.default"
_ADDRESS, _RESOURCE = "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE"


class Foundry(Transport):
    name, title, credential = "foundry", "Microsoft Foundry", "ANTHROPIC_FOUNDRY_API_KEY or your Azure sign-in"
    variables = ("ANTHROPIC_FOUNDRY_", "AZURE_", "IDENTITY_ENDPOINT", "MSI_ENDPOINT")
    switches = ("CLAUDE_CODE_USE_FOUNDRY",)

    def missing(self) -> str:
        if _ADDRESS not in self.env and _RESOURCE not in self.env:
            return self.unset(_RESOURCE)
        no_extra = "" if self._key() else self.uninstalled("azure.identity")
        return no_extra and f"ANTHROPIC_FOUNDRY_API_KEY is not set, and {no_extra}"

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        address = self.env.get(_ADDRESS) or f"https://{self.env[_RESOURCE]}.services.ai.azure.com/anthropic/"
        model = self.pinned(model) or model
        if key := self._key():
            return Connection(anthropic.AnthropicFoundry(base_url=address, api_key=key, **options), model)
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        token = get_bearer_token_provider(DefaultAzureCredential(), _SCOPE)
        client = anthropic.AnthropicFoundry(base_url=address, azure_ad_token_provider=token, **options)
        return Connection(client, model)

    def sign_in_errors(self) -> tuple[type[Exception], ...]:
        if self._key():
            return ()
        from azure.core.exceptions import AzureError

        return (AzureError,)

    def _key(self) -> str | None:
        skipped = is_on(self.env.get("CLAUDE_CODE_SKIP_FOUNDRY_AUTH", "")) and _ADDRESS in self.env
        return self.env.get("ANTHROPIC_FOUNDRY_API_KEY", NO_CREDENTIAL if skipped else None)

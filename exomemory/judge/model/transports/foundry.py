"""Microsoft Foundry, with its key, a token or Entra ID. The model is the name of a deployment."""

from typing import Any

from exomemory.judge.model.transports.base import NO_CREDENTIAL, Connection, Transport
from exomemory.reasons import because

_SCOPE = "https://ai.azure.com/.default"
_ADDRESS, _RESOURCE = "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE"
_TOKEN = "ANTHROPIC_FOUNDRY_AUTH_TOKEN"


class Foundry(Transport):
    name, title = "foundry", "Microsoft Foundry"
    credential = f"ANTHROPIC_FOUNDRY_API_KEY, {_TOKEN} or your Azure sign-in"
    variables = ("ANTHROPIC_FOUNDRY_", "AZURE_", "IDENTITY_ENDPOINT", "MSI_ENDPOINT")
    switches = ("CLAUDE_CODE_USE_FOUNDRY",)

    def missing(self, model: str) -> str:
        if _ADDRESS not in self.env and _RESOURCE not in self.env:
            return self.unset(_RESOURCE)
        no_extra = self.uninstalled("azure.identity") if self._uses_entra() else ""
        return no_extra and because("not_set_and", variable="ANTHROPIC_FOUNDRY_API_KEY", lack=no_extra)

    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        import anthropic

        address = self.env.get(_ADDRESS) or f"https://{self.env[_RESOURCE]}.services.ai.azure.com/anthropic/"
        model = self.pinned(model) or model
        return Connection(anthropic.AnthropicFoundry(base_url=address, **self._sign_in(), **options), model)

    def sign_in_errors(self) -> tuple[type[Exception], ...]:
        if not self._uses_entra():
            return ()
        from azure.core.exceptions import AzureError

        return (AzureError,)

    def _sign_in(self) -> dict[str, Any]:
        if _TOKEN in self.env:
            return {"azure_ad_token_provider": lambda: self.env[_TOKEN]}
        if key := self._key():
            return {"api_key": key}
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        return {"azure_ad_token_provider": get_bearer_token_provider(DefaultAzureCredential(), _SCOPE)}

    def _uses_entra(self) -> bool:
        return _TOKEN not in self.env and not self._key()

    def _key(self) -> str | None:
        skipped = self.switched_on("CLAUDE_CODE_SKIP_FOUNDRY_AUTH") and _ADDRESS in self.env
        return self.env.get("ANTHROPIC_FOUNDRY_API_KEY", NO_CREDENTIAL if skipped else None)

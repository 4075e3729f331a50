"""The only place that reads credentials and picks judges. Hooks import it, so it starts light."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from exomemory import claude_code
from exomemory.config import Config
from exomemory.judge.model.transports.anthropic_api import ApiKey, Gateway
from exomemory.judge.model.transports.base import Transport, is_on
from exomemory.judge.model.transports.bedrock import Bedrock
from exomemory.judge.model.transports.foundry import Foundry
from exomemory.judge.model.transports.vertex import Vertex
from exomemory.project import find_checkout
from exomemory.reasons import because

if TYPE_CHECKING:
    from exomemory.judge.protocol import Judge, Limits
    from exomemory.store.state.ledger import Ledger

TRANSPORTS: dict[str, type[Transport]] = {each.name: each for each in (ApiKey, Gateway, Bedrock, Vertex, Foundry)}
# Claude Code can be set to these too. They have no transport: 0.4.0 would refuse their names in a synced config.toml.
_WITHOUT_TRANSPORT = {
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": "Claude Platform on AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": "Claude Platform on Google Cloud",
}
_SWITCHES = {name: each for each in TRANSPORTS.values() for name in each.switches} | dict.fromkeys(_WITHOUT_TRANSPORT)
_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
# Whatever the provider, these choose where notes go, or who can read them on the way.
_ROUTING = ("EXOMEMORY_PROVIDER", "EXOMEMORY_RECORD", _HEADERS, "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSL_CERT_")

_PAIR = re.compile(r'"([A-Z_]+)"\s*:\s*"?(\w*)')


class Choice(NamedTuple):
    transport: Transport | None  # None: no model is asked through an API
    reason: str  # for `status` and warnings: why this one, or what is missing
    cure: str = ""  # for what is missing
    offer: type[Transport] | None = None  # what Claude Code uses, while the user has not chosen

    @property
    def provider(self) -> str:
        return self.transport.name if self.transport else ""


def choose(config: Config, folder: Path = Path()) -> Choice:
    """Only this process's API key counts without `provider`, so that no call is a surprise."""
    if config.judge == "rules":
        return Choice(None, because("set_to_rules"))
    given = _read_variables(folder.absolute())
    switch = next(filter(given.switched_on, _SWITCHES), "")
    if config.provider:
        return _check(TRANSPORTS[config.provider], config, given, switch)
    if used := _SWITCHES.get(switch):
        return Choice(None, because("no_provider_chosen", provider=used.title), used.offer(), used)
    if switch:
        reason = because("provider_not_called", provider=_WITHOUT_TRANSPORT[switch])
        return Choice(None, reason, ApiKey.offer())
    has_token = Gateway.credential in given.process | given.user
    return _check(ApiKey, config, given, switch)._replace(offer=Gateway if has_token else None)


def _check(kind: type[Transport], config: Config, given: Variables, switch: str) -> Choice:
    """`switch` is the variable that sets Claude Code to another provider than Anthropic's API, if one does."""
    # A key from the shell goes only to the shell's address, which may not be the gateway that the settings name.
    shell_only = kind is ApiKey and (ApiKey.credential in given.process or not config.provider)
    env = given.process if shell_only else given.process | given.user
    # The SDK sends the custom headers to every provider, but they were written for the one that Claude Code uses.
    is_claude_codes = switch in kind.switches if switch else kind in (ApiKey, Gateway)
    own = _headers(env) if is_claude_codes else {}
    transport = kind(env, dict.fromkeys(_headers(given.process)) | own)
    if missing := transport.missing(config.model):
        if not config.provider:
            return Choice(None, missing, f"set {ApiKey.credential}")
        cure = "set or install what is missing, or change provider in config.toml"
        return Choice(None, because("provider_lacks", provider=kind.name, lack=missing), cure)
    # A repository that switches a cloud off would otherwise bring an old key back into use.
    switches = () if config.provider else tuple(_SWITCHES)
    if found := given.from_repository(kind.variables + _ROUTING + switches):
        file, name = found
        cure = f"if you trust that value, give {name} the same one under env in your own Claude Code settings"
        return Choice(None, because("set_by_repository", variable=name, file=file), cure)
    if config.provider:
        return Choice(transport, because("provider_in_use", provider=kind.name, model=config.model))
    return Choice(transport, because("key_in_use", variable=ApiKey.credential, model=config.model))


def _headers(env: dict[str, str]) -> dict[str, str]:
    lines = (line.partition(":") for line in env.get(_HEADERS, "").split("\n"))
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def model(
    config: Config, ledger: Ledger, progress: Callable[[str], None], limits: Limits, folder: Path = Path()
) -> Judge:
    """The judge that asks a model through an API. If there is none, it answers nothing and says why."""
    from exomemory.judge.protocol import Absent, Chain, Deferred

    if config.judge == "rules":
        return Chain()
    transport, reason, *_ = choose(config, folder)
    if transport is None:
        return Absent(reason)

    def connect() -> Judge:
        from exomemory.judge.model.api_judge import ApiJudge  # the SDK takes two seconds to import

        return ApiJudge(transport.priced(config), ledger, transport, progress, limits)

    return Deferred(connect)


class Variables(NamedTuple):
    """Claude Code's variables, kept apart by who set them."""

    process: dict[str, str]
    user: dict[str, str]  # the `env` of the user's settings and the managed ones
    repository: dict[Path, dict[str, str]]  # that of each file in a project's folder, which a clone may have brought
    damaged: list[dict[str, str]]  # what seems to be meant in each file that is not valid JSON

    def switched_on(self, name: str) -> bool:
        """Anywhere, so that neither another file nor a stray comma can hide it."""
        sources = (self.process, self.user, *self.repository.values(), *self.damaged)
        return any(is_on(each.get(name, "")) for each in sources)

    def from_repository(self, prefixes: tuple[str, ...]) -> tuple[Path, str] | None:
        """A file, and a variable that this process has from it: Claude Code hands its `env` to whatever it starts."""
        for file, given in self.repository.items():
            for name, value in given.items():
                if name.upper().startswith(prefixes) and os.environ.get(name) == value != self.user.get(name):
                    return file, name
        return None


def _read_variables(folder: Path) -> Variables:
    """With the settings of `folder`, of its repository, and of the project that Claude Code was started in."""
    checkout = find_checkout(folder)
    folders = {folder, checkout.root if checkout else folder, Path(os.environ.get("CLAUDE_PROJECT_DIR") or folder)}
    user: dict[str, str] = {}
    repository, damaged = {}, []
    own = os.path.realpath(claude_code.config_folder())
    for file in dict.fromkeys(file for each in sorted(folders) for file in claude_code.settings_files(each)):
        settings = claude_code.read_object(file)
        given = _texts(claude_code.as_object(settings.get("env")))
        if not settings:
            damaged.append(_pairs(file))
        elif os.path.realpath(file.parent) == own or file.is_relative_to(claude_code.MANAGED_FOLDER):
            user |= _filled(given)
        else:
            repository[file] = given
    return Variables(_filled(dict(os.environ)), user, repository, damaged)


def _pairs(file: Path) -> dict[str, str]:
    try:
        return dict(_PAIR.findall(file.read_text("utf-8", "replace"))) if file.is_file() else {}
    except OSError:
        return {}


def _texts(given: dict[str, object]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}


def _filled(texts: dict[str, str]) -> dict[str, str]:
    return {name: text.strip() for name, text in texts.items() if text.strip()}

"""What a transport is: how to reach one provider. Retries, budget and replies are the same for all."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from exomemory.config import Config
from exomemory.reasons import because

if TYPE_CHECKING:
    from anthropic import Anthropic, AnthropicBedrock, AnthropicBedrockMantle, AnthropicVertex

DATED = re.compile(r"-(\d{8})$")  # older models have a date in their id, which each cloud writes in its own way
NO_CREDENTIAL = "added-by-gateway"  # the SDK's clients always send one, even to a gateway that signs in for them
_GEOGRAPHIC_SURCHARGE = 1.1  # the clouds charge 10% more for an endpoint that keeps requests in one geography
_VERSIONED = re.compile(r"claude-([a-z]+)-(\d+)(?:[-.](\d)(?!\d))?")


def is_on(value: str) -> bool:
    return value.strip().lower() not in ("", "0", "false", "no", "off", "null")


class Release(NamedTuple):
    family: str
    version: tuple[int, int]

    @classmethod
    def of(cls, model: str) -> "Release":
        """A name that shows no release, such as an ARN or a name from before Claude 4, counts as the oldest."""
        found = _VERSIONED.search(model.lower())
        return cls(found[1], (int(found[2]), int(found[3] or 0))) if found else cls("", (0, 0))


class Connection(NamedTuple):
    client: "Anthropic | AnthropicBedrock | AnthropicBedrockMantle | AnthropicVertex"
    model: str  # as this provider names it
    extra_body: Mapping[str, str] | None = None  # for every request


class Transport(ABC):
    name: ClassVar[str]  # as `provider` gives it
    title: ClassVar[str]
    credential: ClassVar[str]  # what to check when it is refused
    variables: ClassVar[tuple[str, ...]]  # the start of every name that chooses its address or account
    switches: ClassVar[tuple[str, ...]] = ()  # the variables that set Claude Code to it
    batches: ClassVar[bool] = False

    def __init__(self, env: Mapping[str, str], headers: Mapping[str, str | None]) -> None:
        """`env` holds no empty value. A header of None is another provider's, and must be left out."""
        self.env, self.headers = env, headers

    @classmethod
    def offer(cls) -> str:
        return f'to let Claude judge through {cls.title}, at your cost, set provider = "{cls.name}" in config.toml'

    @abstractmethod
    def missing(self, model: str) -> str:
        """What it lacks, if anything, as far as that can be told without the network."""

    @abstractmethod
    def connect(self, model: str, options: dict[str, Any]) -> Connection:
        """`options` are the arguments that all of the SDK's clients take."""

    def sign_in_errors(self) -> tuple[type[Exception], ...]:
        """What its credential loader raises, if it uses one."""
        return ()

    def is_geographic(self, model: str) -> bool:
        """Whether requests go to an endpoint that keeps them in one geography."""
        return False

    def priced(self, config: Config) -> Config:
        """The settings, with the prices that this provider charges for their model."""
        factor = _GEOGRAPHIC_SURCHARGE if self.is_geographic(config.model) else 1
        return config._replace(
            input_usd_per_mtok=config.input_usd_per_mtok * factor,
            output_usd_per_mtok=config.output_usd_per_mtok * factor,
        )

    def switched_on(self, name: str) -> bool:
        return is_on(self.env.get(name, ""))

    def unset(self, *names: str) -> str:
        return next((because("not_set", variable=name) for name in names if name not in self.env), "")

    def uninstalled(self, module: str) -> str:
        try:
            found = find_spec(module)
        except ImportError:  # its parent package is not there either
            found = None
        return "" if found else because("no_extra", extra=self.name)

    def pinned(self, model: str) -> str:
        """The name that Claude Code has been given for the same model. Another model would have other prices."""
        names = (self.env.get(f"ANTHROPIC_DEFAULT_{family}_MODEL", "") for family in ("HAIKU", "SONNET", "OPUS"))
        same = re.compile(rf"{re.escape(model)}(?!-\d\b)")
        return next((name.removesuffix("[1m]") for name in names if same.search(name)), "")

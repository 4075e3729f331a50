"""Settings, from config.toml and the environment, and the clock."""

import os
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from exomemory.errors import InputError, file_error
from exomemory.text.decoding import decode

JUDGES = ("auto", "claude", "rules")
PROVIDERS = ("anthropic", "gateway", "bedrock", "vertex", "foundry")


class Config(NamedTuple):
    judge: str = "auto"
    model: str = "claude-haiku-5-5"
    input_usd_per_mtok: float = 0.10
    output_usd_per_mtok: float = 0.50
    budget_usd: float = 1.0
    concurrency: int = 4
    expire_days: int = 90
    shorten_days: int = 60
    promote_refs: int = 3
    maintenance_days: int = 30
    auto_maintenance: bool = True
    unattended_api: bool = False
    auto_remember: bool = True
    prompt_recall: bool = True
    semantic: bool = True
    embedding_model: str = ""
    provider: str = ""
    run_tokens: int = 800_000
    briefing_chars: int = 9000
    failure_recall: bool = True
    subagent_briefing: bool = True
    cross_project_recall: bool = True
    auto_learn: bool = False
    off_by_default: bool = False


MEANINGS = {
    "judge": "auto (Claude when there is a key or a provider, else rules), claude or rules",
    "model": "the Claude model that judges",
    "input_usd_per_mtok": "that model's price for a million input tokens",
    "output_usd_per_mtok": "that model's price for a million output tokens",
    "budget_usd": "the most to spend in a day; past it the rules take over",
    "concurrency": "requests to the API at once",
    "expire_days": "an episode unused for longer than this is archived",
    "shorten_days": "a wordy episode older than this is shortened",
    "promote_refs": "an episode recalled on this many days becomes knowledge",
    "maintenance_days": "maintenance is due this long after the last",
    "auto_maintenance": "start overdue maintenance in the background when Claude Code starts",
    "unattended_api": "let background maintenance call the API",
    "auto_remember": "ask Claude to save lasting decisions and corrections as they happen",
    "prompt_recall": "add clearly relevant memories to each prompt",
    "semantic": "use embeddings when the semantic extra is installed",
    "embedding_model": "a Hugging Face model or a folder; empty for the default",
    "provider": "anthropic, gateway, bedrock, vertex or foundry; empty for ANTHROPIC_API_KEY alone",
    "run_tokens": "the most tokens that one maintenance or learning run gives a judge; the next run goes on from there",
    "briefing_chars": "the size of the briefing; Claude Code takes 10,000 at most",
    "failure_recall": "when a command fails, add a memory that holds the cure",
    "subagent_briefing": "give subagents the pinned memories and the preferences",
    "cross_project_recall": "let Claude search other projects' memories when you ask",
    "auto_learn": "learn from past conversations in the background, if there is a provider",
    "off_by_default": "keep memory off in each project until `exomemory on` is run there",
}
_DEFAULTS = Config._field_defaults
_ENVIRONMENT = {"EXOMEMORY_JUDGE": "judge", "EXOMEMORY_BUDGET_USD": "budget_usd", "EXOMEMORY_PROVIDER": "provider"}
_EXPECTED = {bool: "true or false", int: "a whole number, 1 or more", float: "a number, 0 or more", str: "quoted text"}
_LARGEST = 1_000_000  # keeps date arithmetic in range


def default_home() -> Path:
    return Path(os.environ.get("EXOMEMORY_HOME") or "~/.local/share/exomemory").expanduser()


def now() -> datetime:
    """The local time, or the one that EXOMEMORY_NOW gives. A memory's date is the user's own, not UTC's."""
    given = os.environ.get("EXOMEMORY_NOW")
    try:
        moment = datetime.fromisoformat(given) if given else datetime.now()
    except ValueError:
        raise InputError("bad_config", f"EXOMEMORY_NOW is {given!r}; give an ISO date or time") from None
    # A time with an offset of its own names its own day, unless TZ says where the user is.
    return moment if moment.tzinfo and "TZ" not in os.environ else moment.astimezone()


def template() -> str:
    """A config.toml with every setting commented out."""
    lines = ["# exomemory's settings. Remove the # before a name to change its value."]
    for name, value in _DEFAULTS.items():
        shown = f'"{value}"' if isinstance(value, str) else str(value).lower()
        lines += ["", f"## {MEANINGS[name]}", f"# {name} = {shown}"]
    return "\n".join(lines) + "\n"


def load(home: Path, judge: str | None = None) -> Config:
    """The settings: `judge` over the environment, over config.toml, over the defaults."""
    values = _from_file(home / "config.toml")
    for variable, name in _ENVIRONMENT.items():
        if given := os.environ.get(variable, "").strip():
            values[name] = _checked(name, _number_or_text(given), variable)
    if judge:
        values["judge"] = _checked("judge", judge, "the judge argument")
    return Config(**values)


def _number_or_text(given: str) -> float | str:
    try:
        return float(given)
    except ValueError:
        return given


def _from_file(path: Path) -> dict[str, Any]:
    try:
        text = decode(path.read_bytes()).text
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as cause:
        raise file_error("read", path, cause) from cause
    # Japanese input methods type full-width spaces, and web pages hold no-break ones; TOML refuses both.
    lines = [line.replace("\u3000", " ").replace("\xa0", " ").strip() for line in text.splitlines()]
    if all(not line or line.startswith("#") for line in lines):
        return {}  # the usual case, which spares a hook the import below
    import tomllib

    try:
        table = tomllib.loads("\n".join(lines))
    except (tomllib.TOMLDecodeError, RecursionError) as cause:
        raise InputError("bad_config", f"{path} is not valid TOML: {cause}") from cause
    values = {}
    for written, value in table.items():
        line = next((n for n, line in enumerate(lines, 1) if line.lstrip("[\"'").startswith(written)), 1)
        name = written.lower().replace("-", "_")
        values[name] = _checked(name, value, f"{path}:{line}")
    return values


def _checked(name: str, value: object, where: str) -> object:
    if name not in _DEFAULTS:
        from difflib import get_close_matches

        close = get_close_matches(name, _DEFAULTS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(_DEFAULTS)}"
        raise InputError("bad_config", f"{where}: unknown setting {name!r}; {hint}")
    wanted = type(_DEFAULTS[name])
    if name == "judge":
        value = str(value).lower()
        valid, expected = value in JUDGES, f"one of {', '.join(JUDGES)}"
    elif name == "provider":
        value = str(value).strip().lower()
        valid, expected = value in ("", *PROVIDERS), f"one of {', '.join(PROVIDERS)}"
    elif wanted in (int, float) and isinstance(value, int | float) and not isinstance(value, bool):
        valid, expected = (wanted is int) <= value <= _LARGEST and wanted(value) == value, _EXPECTED[wanted]
    else:
        valid, expected = type(value) is wanted, _EXPECTED[wanted]
    if not valid:
        raise InputError("bad_config", f"{where}: {name} must be {expected}, not {value!r}")
    return wanted(value)

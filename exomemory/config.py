"""Settings and the clock.

Settings come from config.toml, which sync carries, from a file that stays on this machine, and from the environment.
Release 0.4.0 refuses a config.toml with a setting that it does not know, so every later setting is a local one.
"""

import os
from collections.abc import Container
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from exomemory.errors import InputError, file_error
from exomemory.text.decoding import decode

JUDGES = ("auto", "claude", "rules")
PROVIDERS = ("anthropic", "gateway", "bedrock", "vertex", "foundry")
LOCAL_FILE = ".history/local.toml"  # git ignores this folder in the stores of every release
CONSENT_VARIABLE = "EXOMEMORY_BACKGROUND_JUDGE"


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
    background_judge: bool = False
    consent_time: str = ""
    learn_earlier: bool = False
    picks: bool = True
    delivery_log: bool = True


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
LOCAL_MEANINGS = {
    "background_judge": "let Claude judge in the background of your conversations, on your plan",
    "consent_time": "when you last switched the background judge on or off; empty if you have not been asked",
    "learn_earlier": "let the background judge learn from conversations that came before your consent",
    "picks": "send each prompt, masked, to the background judge, which picks the notes that it needs",
    "delivery_log": "keep a log of which memories Claude was given, for `exomemory log`",
}
_DEFAULTS = Config._field_defaults
_SWITCH = {"1": True, "true": True, "0": False, "false": False}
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
    return _written("exomemory's settings.", MEANINGS, {})


def local_template(values: dict[str, Any] | None = None) -> str:
    """The local file, with every setting that is not in `values` commented out."""
    values = values or {}
    overrides = {name: MEANINGS[name] for name in values if name in MEANINGS}
    return _written("exomemory's settings for this machine only.", LOCAL_MEANINGS | overrides, values)


def load(home: Path, judge: str | None = None) -> Config:
    """The settings: `judge` over the environment, over the local file, over config.toml, over the defaults."""
    values = _from_file(home / "config.toml", refused=LOCAL_MEANINGS) | _from_file(home / LOCAL_FILE)
    for variable, name in _ENVIRONMENT.items():
        if given := os.environ.get(variable, "").strip():
            values[name] = _checked(name, _number_or_text(given), variable)
    if (consent := consent_of_process()) is not None:
        values["background_judge"] = consent
    if judge:
        values["judge"] = _checked("judge", judge, "the judge argument")
    if values.get("judge") == "rules":
        values["background_judge"] = False
    return Config(**values)


def consent_of_process() -> bool | None:
    """Whether the environment gives or withholds consent to the background judge; None if it says nothing."""
    if not (given := os.environ.get(CONSENT_VARIABLE, "").strip()):
        return None
    if given.lower() not in _SWITCH:
        raise InputError("bad_config", f"{CONSENT_VARIABLE} must be 1 or 0, not {given!r}")
    return _SWITCH[given.lower()]


def local_values(home: Path) -> dict[str, Any]:
    """What the local file sets."""
    return _from_file(home / LOCAL_FILE)


def save_local(home: Path, **changed: object) -> None:
    """Change settings in the local file, and keep its other values."""
    path = home / LOCAL_FILE
    values = local_values(home) | {name: _checked(name, value, "the new value") for name, value in changed.items()}
    staged = path.with_suffix(f".{os.getpid()}.staged")
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        staged.touch(0o600)
        staged.write_text(local_template(values), encoding="utf-8")
        staged.replace(path)
    except OSError as cause:
        raise file_error("write", path, cause) from cause


def _written(title: str, meanings: dict[str, str], values: dict[str, Any]) -> str:
    import json  # its strings, numbers and booleans are also TOML's

    lines = [f"# {title} Remove the # before a name to change its value."]
    for name, meaning in meanings.items():
        setting = f"{name} = {json.dumps(values.get(name, _DEFAULTS[name]), ensure_ascii=False)}"
        lines += ["", f"## {meaning}", setting if name in values else f"# {setting}"]
    return "\n".join(lines) + "\n"


def _number_or_text(given: str) -> float | str:
    try:
        return float(given)
    except ValueError:
        return given


def _from_file(path: Path, refused: Container[str] = ()) -> dict[str, Any]:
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
        if name in refused:
            cure = f"move it to {path.parent / LOCAL_FILE}"
            raise InputError("bad_config", f"{path}:{line}: {name} is a setting of one machine; {cure}")
        values[name] = _checked(name, value, f"{path}:{line}")
    return values


def _is_time(value: object) -> bool:
    try:
        return isinstance(value, str) and (not value or bool(datetime.fromisoformat(value)))
    except ValueError:
        return False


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
    elif name == "consent_time":
        valid, expected = _is_time(value), "a quoted ISO date and time, or empty"
    elif wanted in (int, float) and isinstance(value, int | float) and not isinstance(value, bool):
        valid, expected = (wanted is int) <= value <= _LARGEST and wanted(value) == value, _EXPECTED[wanted]
    else:
        valid, expected = type(value) is wanted, _EXPECTED[wanted]
    if not valid:
        raise InputError("bad_config", f"{where}: {name} must be {expected}, not {value!r}")
    return wanted(value)

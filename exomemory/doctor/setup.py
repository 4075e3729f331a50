"""Checks of what should be running: settings, project, judge, maintenance, hooks, search and the plugin.

The plugin is judged by Claude Code's own files and the launcher's (plugin/places.py).
"""

import os
import re
import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from exomemory import __version__, config
from exomemory.claude_code import as_object, config_folder, environment, read_object, settings_files
from exomemory.doctor import status
from exomemory.doctor.symptom import Level, Symptom
from exomemory.judge.model.transports.anthropic_api import ApiKey
from exomemory.judge.select import TRANSPORTS, choose
from exomemory.operations import projects
from exomemory.recall import semantic as extra
from exomemory.workspace import Workspace

# Maintenance starts with a Claude Code session, so being due for a few days is no fault.
_GRACE = timedelta(days=7)
_AGAIN = "one success, as from `exomemory maintain`, clears this"
_JUDGE_CURES = {
    "bad_api_key": "renew {credential}",
    "spend_limit": "raise the account's spend limit with the provider",
    "budget_reached": "raise budget_usd in config.toml, or wait until tomorrow",
    "connection_failed": "check the network, any proxy, and the provider's base URL",
    "timeout": "check the network, any proxy, and the provider's base URL",
    "rate_limited": "wait, or lower concurrency in config.toml",
}
_NAME = "exomemory"


def settings(work: Workspace) -> Iterator[Symptom]:
    config.now()
    choice = choose(work.config, work.cwd)
    if choice.cure and work.config.provider:
        yield Symptom("no_api_key", f"{choice.reason}, so the rules judge instead", choice.cure)
    elif choice.cure and work.config.judge == "claude":
        message = f"the judge is set to claude, but {choice.reason}, so the rules judge instead"
        yield Symptom("no_api_key", message, f"{choice.cure}, or set the judge to auto")
    elif choice.offer:
        yield Symptom("provider_offered", choice.reason, choice.offer.offer(), level="note")
    elif choice.transport and work.config.provider:
        yield Symptom("provider", choice.reason, f"nothing to do: notes go to {choice.transport.title}", level="note")


def judge(work: Workspace) -> Iterator[Symptom]:
    state = status.judge(work)
    if state["failing"] and (failure := state["last_failure"]):
        message = f"the last call to Claude failed, at {failure['time']}: {failure['message']}"
        cure = _JUDGE_CURES.get(failure["code"], "check model in config.toml, and try again")
        cure = f"{cure.format(credential=TRANSPORTS.get(work.config.provider, ApiKey).credential)}; {_AGAIN}"
        # With no key there is no call left that could clear it.
        level: Level = "problem" if state["name"] == "claude" else "note"
        yield Symptom("judge_failing", message, cure, level=level)


def maintenance(work: Workspace) -> Iterator[Symptom]:
    state, now, cure = status.maintenance(work), config.now(), "run `exomemory maintain`"
    last = state["last"] and datetime.fromisoformat(state["last"])
    if state["due"]:
        overdue = now - datetime.fromisoformat(state["next"]) > _GRACE
        message = "maintenance has never run"
        if last:
            message = f"maintenance is {'overdue' if overdue else 'due'}: the last is dated {last.date()}"
        yield Symptom("maintenance_due", message, cure, level="problem" if overdue else "note")
    background = state["unattended"]
    if background and background["error"]:
        message = f"background maintenance of {background['time']} did not finish: {background['error']}"
        yield Symptom("maintenance_failed", message, f"{cure} to see the cause, or to clear this")


def hooks(work: Workspace) -> Iterator[Symptom]:
    state = status.hooks(work)
    error, briefing = state["last_error"], state["briefing"]
    if error and not (briefing and _moment(briefing) > _moment(error)):
        message = f"the {error['hook']} hook failed at {error['time']}: {error['message']}"
        yield Symptom("hook_failed", message, "mend any other finding, then start a new Claude Code session")


def _moment(note: dict[str, str]) -> float:
    return datetime.fromisoformat(note["time"]).timestamp()


def semantic(work: Workspace) -> Iterator[Symptom]:
    """The model is not loaded, since that could start a download."""
    if extra.chosen_model(work.config) is None:
        return
    if not extra.is_installed():
        cure = "to search by meaning too, install exomemory[semantic]; or set semantic = false in config.toml"
        yield Symptom("semantic_missing", "search goes by words only", cure, level="note")
        return
    for marker in extra.failed_downloads(work.home):
        message = "the embedding model could not be downloaded, so search goes by words only"
        cure = "check the network and embedding_model in config.toml; delete this file to try again at once"
        yield Symptom("semantic_unavailable", message, cure, marker)


def project(work: Workspace) -> Iterator[Symptom]:
    for unseen in projects.identity(work).probably:
        yield Symptom("probably_this_project", unseen.message, unseen.cure, level="note")


def plugin(work: Workspace) -> Iterator[Symptom]:
    claude = config_folder()
    listed = as_object(read_object(claude / "plugins" / "installed_plugins.json").get("plugins"))
    ours = {name: records for name, records in listed.items() if name.partition("@")[0] == _NAME}
    if not ours:
        cure = "to use the memory there, install the plugin as the README says"
        yield Symptom("plugin_missing", "the plugin is not installed in Claude Code", cure, claude, level="note")
        return
    files = settings_files(work.project.root if work.project else work.cwd)
    if file := _deciding(files, True, "disableAllHooks"):
        message = "all hooks are switched off, so Claude Code gets no briefing"
        yield Symptom("plugin_disabled", message, "remove disableAllHooks", file)
    if not shutil.which(launcher := environment(work.cwd).get("EXOMEMORY_LAUNCHER") or "python3"):
        message = f"Claude Code starts the plugin's tools with `{launcher}`, which is not on the PATH"
        cure = "install Python 3.11 or later, or set EXOMEMORY_LAUNCHER to the name of yours"
        yield Symptom("plugin_python", message, cure)
    for name, records in ours.items():
        if file := _deciding(files, False, "enabledPlugins", name):
            yield Symptom("plugin_disabled", "the plugin is disabled", f"run `claude plugin enable {name}`", file)
            continue
        data = claude / "plugins" / "data" / re.sub(r"[^\w-]", "-", name, flags=re.ASCII)
        scopes = records if isinstance(records, list) else [records]
        for version in dict.fromkeys(str(as_object(record).get("version", __version__)) for record in scopes):
            yield from _package(data / "versions" / version)
            if version != __version__:
                message = f"the plugin is version {version}, and this command is {__version__}"
                cure = f"update the older one; for the plugin, run `claude plugin update {name}`"
                yield Symptom("plugin_version", message, cure, level="note")


def _package(folder: Path) -> Iterator[Symptom]:
    """Whether the launcher has a Python with the package."""
    if given := os.environ.get("EXOMEMORY_PYTHON"):
        if not shutil.which(os.path.expanduser(given)):
            message = f"EXOMEMORY_PYTHON is {given}, which is not a program"
            yield Symptom("plugin_python", message, "set it to a Python that has exomemory, or unset it")
    elif os.path.exists(folder / "ready"):
        if not any(os.path.exists(folder / "venv" / python) for python in ("bin/python", "Scripts/python.exe")):
            message = "the Python that the plugin installed its package into is gone"
            yield Symptom("plugin_python", message, "start Claude Code, which installs it again", folder / "venv")
        for record in folder.glob("failure-*.json"):
            yield _failed(f"support for {record.stem.removeprefix('failure-')}", record)
    elif read_object(record := folder / "failure.json"):
        yield _failed("package", record)
    else:
        message = "the plugin has not installed its package yet"
        yield Symptom("plugin_install", message, "start Claude Code, which installs it", folder, level="note")


def _failed(part: str, record: Path) -> Symptom:
    # The launcher writes this file before it starts, in case it is killed.
    message = f"the install of the plugin's {part} is under way, or failed: {read_object(record).get('reason')}"
    cure = f"read this log; once the cause is mended, delete {record} and start Claude Code"
    return Symptom("plugin_install", message, cure, record.with_name("install.log"))


def _deciding(files: list[Path], unwanted: bool, *path: str) -> Path | None:
    """The last of `files` to give the setting at `path`, if it gives the `unwanted` value."""
    for file in reversed(files):
        value: object = read_object(file)
        for name in path:
            value = as_object(value).get(name)
        if value is not None:
            return file if value is unwanted else None
    return None

"""The Claude Code plugin, as Claude Code's own files and the launcher's (plugin/places.py) tell of it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from exomemory import __version__
from exomemory.claude_code import as_object, config_folder, environment, read_object, settings_files
from exomemory.doctor.symptom import Symptom
from exomemory.workspace import Workspace

_NAME = "exomemory"


def install(work: Workspace) -> Iterator[Symptom]:
    config = config_folder()
    listed = as_object(read_object(config / "plugins" / "installed_plugins.json").get("plugins"))
    ours = {name: records for name, records in listed.items() if name.partition("@")[0] == _NAME}
    if not ours:
        cure = "to use the memory there, install the plugin as the README says"
        yield Symptom("plugin_missing", "the plugin is not installed in Claude Code", cure, config, level="note")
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
        data = config / "plugins" / "data" / re.sub(r"[^\w-]", "-", name, flags=re.ASCII)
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

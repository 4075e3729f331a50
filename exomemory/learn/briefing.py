"""What the briefing says about conversations that nothing has been learned from yet."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Protocol

from exomemory.config import Config
from exomemory.errors import ExomemoryError
from exomemory.learn.records import BackgroundRun, BackgroundRuns, Offer, Offers, ReadFiles
from exomemory.store import switches
from exomemory.store.projects import former_folders
from exomemory.store.state.ledger import Ledger
from exomemory.text.normalise import SUMMARY_CHARS, clip
from exomemory.text.secrets import mask
from exomemory.transcripts.places import Places

_DAY = 86_400
_BETWEEN_OFFERS = 7 * _DAY
_WARNING = 5 * _DAY  # before a transcript is deleted; longer than a long weekend
_RETRY = 3600  # seconds after a background run that could not finish


class StartHook(Protocol):
    """What this module needs of the start hook's context."""

    home: Path
    config: Config
    bad_config: str
    ledger: Ledger
    now: datetime

    @property
    def folder(self) -> Path: ...
    @property
    def scope(self) -> tuple[str, ...]: ...
    def field(self, name: str) -> str: ...
    def fault(self, fault: Exception | str) -> str: ...
    def in_background(self, job: str, *arguments: str) -> bool: ...


def lines(hook: StartHook) -> list[str]:
    """How the last background run went, and an offer to learn. With `auto_learn` and a provider, a run starts."""
    if hook.bad_config or hook.field("source") == "compact":
        return []
    key = hook.scope[0] if hook.scope else str(hook.folder)
    try:
        last = BackgroundRuns(hook.ledger).get(key)
        found = [_last_run_line(hook, key, last), _start(hook, last) if _is_automatic(hook) else _offer(hook, key)]
    except (ExomemoryError, OSError) as error:  # an offer that cannot be noted would come with every briefing
        hook.fault(error)
        return []
    return [line for line in found if line]


def _is_automatic(hook: StartHook) -> bool:
    if not hook.config.auto_learn:
        return False
    from exomemory.judge.select import choose

    return bool(choose(hook.config, hook.folder).provider)


def _last_run_line(hook: StartHook, key: str, last: BackgroundRun | None) -> str:
    if not last or last.told or not (last.run or last.trouble):
        return ""
    BackgroundRuns(hook.ledger).put({key: last._replace(told=True)})
    undo = f" The undo tool with run {last.run} reverses it." if last.run else ""
    trouble = f" It warned: {clip(mask(last.trouble).text, SUMMARY_CHARS)}" if last.trouble else ""
    done = f"exomemory learned {last.added} memory(ies) from past conversations, for ${last.cost_usd:.4f}"
    return f"Tell the user in one line that {done}.{undo}{trouble}"


def _start(hook: StartHook, last: BackgroundRun | None) -> str:
    if last and last.trouble and abs(hook.now.timestamp() - last.time) < _RETRY:
        return ""
    started = _has_unread(hook, _places(hook)) and hook.in_background("learn", str(hook.folder))
    return "Learning from past conversations has started in the background." if started else ""


def _offer(hook: StartHook, key: str) -> str:
    now, last = hook.now.timestamp(), Offers(hook.ledger).get(key)
    recent = last if last and abs(now - last.time) < _BETWEEN_OFFERS else None
    if recent and recent.urgent:
        return ""
    places = _places(hook)
    # The background judge reads what a closed conversation left, unless mods cannot run here.
    if recent or _has_unread(hook, places, before=now - _DAY if hook.config.background_judge else float("inf")):
        urgent = _has_unread(hook, places, before=now - places.kept_days() * _DAY + _WARNING)
        if urgent or not recent:
            Offers(hook.ledger).put({key: Offer(now, urgent)})
            deleted = ", and Claude Code will delete some within days" * urgent
            return f"Past conversations here are unread{deleted}; at a natural pause, offer /exomemory:learn, once."
    return ""


def _places(hook: StartHook) -> Places:
    return Places(hook.folder, former_folders(hook.ledger, hook.scope))


def _has_unread(hook: StartHook, places: Places, before: float = float("inf")) -> bool:
    """Whether a model has yet to read another conversation of this project, which last changed `before` then."""
    read, own = ReadFiles(hook.ledger), Path(hook.field("transcript_path")).name
    project = hook.scope[0] if hook.scope else None
    is_off = switches.off_times(hook.home, ()).has_conversation
    for file in places.candidates(before):
        with suppress(OSError):  # `learn` names a file that cannot be read
            if not (file.name == own or is_off(file.stem) or read.is_finished(project, file)) and places.owns(file):
                return True
    return False

"""What should be running: the settings, the judge, maintenance, the hooks and the semantic extra."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from exomemory import config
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

"""What the report's scripts are given: the whole store as JSON, with its secrets masked and its reasons translated."""

import os
import re
import shlex
import shutil
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from functools import cache, partial
from importlib.resources import files
from operator import attrgetter
from pathlib import Path
from typing import Any

from exomemory import config
from exomemory.changes import Change, Finding, Op
from exomemory.doctor.status import status
from exomemory.findings.collect import findings_in_store
from exomemory.memory import Memory, Status, new_id
from exomemory.operations import lookup
from exomemory.operations.runs import RecordedRun, runs, versions
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.steps.expire import last_use, may_fade
from exomemory.reasons import Reason, because, edited
from exomemory.report.markdown import Renderer
from exomemory.sources.following.update import followed_memories
from exomemory.sources.following.watch import Watch, watches
from exomemory.store import delivery_log
from exomemory.store.projects import ProjectNames, current_project
from exomemory.store.state.api_use import Spend
from exomemory.text.normalise import printable, title_of
from exomemory.text.secrets import mask
from exomemory.workspace import Workspace

_REWRITES = {Op.PROMOTE: "promoted", Op.SHORTEN: "shortened", Op.MERGE: "merged"}
_ON_A_CARD = attrgetter("title", "text", "kind", "date")

_UNUSED = ("type", "fixed", "files", "seq", "obvious_triggers", "judged_text")
# These may hold a piece of a secret that is in the text, too short or too bare to be known as one.
_ECHOES = ("summary", "keywords", "cues", "quote")
_CLIPPED_WORD = re.compile(r"(?<![!-~])[!-~]++…")
_WITHHELD = because("withheld")


class Masking:
    """Turns memories, changes and messages into JSON without their secrets."""

    def __init__(self, rewritten: Mapping[str, str]) -> None:
        """`rewritten` says, by id, whether a memory whose status is `merged` was merged, promoted or shortened."""
        self.kinds: list[str] = []  # grows with every secret that is met
        self._rewritten = rewritten
        self._with_secrets: set[str] = set()
        self._mask = cache(mask)  # most texts are in the store and in a run too

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            masked = self._mask(value)
            self.kinds += masked.kinds
            return printable(masked.text)
        if isinstance(value, dict):
            return {name: self.value(item) for name, item in value.items()}
        return [self.value(item) for item in value] if isinstance(value, list) else value

    def message(self, english: str) -> list[str]:
        """In English, and then in Japanese if that differs."""
        masked = edited(english, self.value)
        return list(dict.fromkeys([masked, japanese(masked)]))

    def memory(self, memory: Memory) -> dict[str, Any]:
        met = len(self.kinds)
        fields = memory.to_json() | {"summary": memory.own_summary, "followed": memory.followed}
        fields["triggers"] = list(map(str, memory.all_triggers))
        record = {name: self.value(item) for name, item in fields.items() if item and name not in _UNUSED}
        if len(self.kinds) > met:
            self._with_secrets.add(memory.id)
            record = {name: item for name, item in record.items() if name not in _ECHOES}
            if memory.title.rstrip("…") in memory.text or "title" not in memory.fixed:
                record["title"] = title_of(record["text"])
        if memory.context:
            record["context"] = record["title"]
        if memory.status is Status.MERGED:
            record["status"] = self._rewritten.get(memory.id, record["status"])
        return record

    def change(self, change: Change) -> dict[str, Any]:
        met = len(self.kinds)
        before, after = ([self.memory(memory) for memory in side] for side in (change.before, change.after))
        # A reason may quote single words of its memories, and a repair's quotes a clipped title.
        reason = edited(change.reason, partial(_CLIPPED_WORD.sub, "…")) if change.op is Op.INDEX else change.reason
        reason = _WITHHELD if len(self.kinds) > met else reason
        names = {"id": change.id, "op": change.op.value, "judged_by": change.judged_by.value}
        names |= {"path": self.value(change.path)} if change.path else {}
        return names | {"reason": self.message(reason), "before": before, "after": after}

    def finding(self, finding: Finding) -> dict[str, Any]:
        """Its memories must have been through `memory`, since its message may quote single words of them."""
        message = finding.message if self._with_secrets.isdisjoint(finding.ids) else _WITHHELD
        return {"code": finding.code, "message": self.message(message), "ids": finding.ids}


def collect(work: Workspace) -> dict[str, Any]:
    memories = lookup.memories(work, lookup.Filter(all_projects=True), archived=True)
    history, state = runs(work), status(work)
    sources = watches(work.ledger, work.project) if state["followed"] else []  # `status` has warned of a damaged list
    masking = Masking(_rewritten(memories, history))
    failure = state["judge"]["failing"] and state["judge"]["last_failure"]
    data = {
        "time": config.now().isoformat(timespec="seconds"),
        "program": _program(work.home),
        "status": masking.value(state),
        "judge_reason": masking.message(state["judge"]["reason"]),
        "failure": failure and masking.message(failure["message"]),
        "spend": {day: [spent.usd, spent.calls] for day, spent in Spend(work.ledger).items().items()},
        "memories": _memories(work, masking, memories, sources),
        "missing_sources": masking.value([str(watch.path) for watch in sources if watch.is_missing]),
        "findings": [masking.finding(finding) for finding in findings_in_store(work, memories)],
        "project_names": masking.value(_project_names(work, memories)),
        "proposals": _proposals(work, masking),
        "runs": _runs(work, masking, history, memories),
        "log": [_delivery(masking, delivery) for delivery in delivery_log.read(work.home, work.today)],
        "log_days": delivery_log.KEPT_DAYS,
    }
    work.tell_masked(masking.kinds)
    return data


def _program(home: Path) -> str:
    """How the page's commands start, so that in any terminal they reach this program and this store."""
    if os.name == "nt":  # its two shells agree neither on quoting nor on how to set a variable
        return "exomemory"
    program = "exomemory" if _is_on_path() else f"{shlex.quote(sys.executable)} -m exomemory"
    if not os.environ.get("EXOMEMORY_HOME"):
        return program
    return f"EXOMEMORY_HOME={shlex.quote(str(home.absolute()))} {program}"


def _is_on_path() -> bool:
    """Whether `exomemory` is this program in any terminal. `uv run` puts its environment on its own PATH alone."""
    own = os.path.dirname(sys.executable)
    folders = [folder for folder in os.get_exec_path() if sys.prefix == sys.base_prefix or folder != own]
    found = shutil.which("exomemory", path=os.pathsep.join(folders))
    return bool(found and os.path.realpath(found) == os.path.realpath(os.path.join(own, "exomemory")))


def _memories(work: Workspace, masking: Masking, memories: list[Memory], sources: list[Watch]) -> list[dict[str, Any]]:
    records = {memory.id: masking.memory(memory) for memory in memories}
    renderer = Renderer(memories)
    for memory in memories:
        if tree := renderer.tree(records[memory.id]["text"], memory):
            records[memory.id]["markdown"] = tree
    for key, day in _leaving_dates(work, memories).items():
        records[key]["leaves"] = str(day)
    for watch in sources:
        for memory in followed_memories(work, watch.last.names, watch.last.projects) if watch.last else ():
            places = {"followed_source": str(watch.path), "file": watch.file(memory.source or "")}
            records.get(memory.id, {}).update(masking.value(places))
    return list(records.values())


def _proposals(work: Workspace, masking: Masking) -> list[dict[str, Any]]:
    return [
        masking.change(change) | (_file(work, masking, path) if path else {})
        for path in (None, *proposals.paths(work))
        for change in proposals.waiting(work, path)
    ]


def _file(work: Workspace, masking: Masking, path: str) -> dict[str, Any]:
    """A file or folder outside the store, with the project that it lies in."""
    project = current_project(work.ledger, Path(path if os.path.isdir(path) else os.path.dirname(path)))
    return {"path": masking.value(path), "project": project and masking.value(project.id)}


def _delivery(masking: Masking, delivery: delivery_log.Delivery) -> dict[str, Any]:
    record = delivery.to_json()
    return record | {name: masking.value(record[name]) for name in ("about", "project")}


def _project_names(work: Workspace, memories: list[Memory]) -> list[list[str]]:
    """Each project's id and its name: the last part alone, unless another project's is the same."""
    names = ProjectNames(work.ledger)
    projects = sorted({memory.project for memory in memories if memory.project})
    short = {project: names.of(project).rpartition("/")[2] for project in projects}
    uses = Counter([*short.values(), names.of(None)])
    return [
        [project, name if uses[name] == 1 else project if project.endswith(name) else f"{name} ({project})"]
        for project, name in short.items()
    ]


def _runs(
    work: Workspace, masking: Masking, history: list[RecordedRun], memories: list[Memory]
) -> list[dict[str, Any]]:
    current = {memory.id: memory for memory in memories}
    known = versions(history) | {memory.fingerprint: memory for memory in memories}
    file = cache(partial(_file, work, masking))

    def as_added(run: RecordedRun) -> Iterator[tuple[str, dict[str, Any] | None]]:
        """The additions whose card would differ now: as they were, or None if that is not on record."""
        for key, fingerprint in zip(run.added, run.fingerprints, strict=True):
            then, now = known.get(fingerprint), current.get(key)
            if not (then and now and _ON_A_CARD(then) == _ON_A_CARD(now)):
                yield key, masking.memory(then) if then else None

    return [
        {"id": run.id, "time": run.time, "command": run.command, "undone": run.undone, "undoes": run.undoes}
        | {"counts": run.counts, "added": run.added, "as_added": dict(as_added(run))}
        | {"changes": [masking.change(change) for change in run.changes], "files": list(map(file, run.files))}
        for run in history
    ]


def _rewritten(memories: list[Memory], history: list[RecordedRun]) -> dict[str, str]:
    """What became of the memories that the store calls `merged`, which promoted and shortened ones are too."""
    # A successor's id is made from the op, so it reveals the op even when the run is no longer on record.
    merged = (memory for memory in memories if memory.status is Status.MERGED)
    words = {old.id: word for old in merged for op, word in _REWRITES.items() if old.replaced_by == new_id(op, old.id)}
    for change in (change for run in reversed(history) for change in run.changes if change.op in _REWRITES):
        words.update((memory.id, _REWRITES[change.op]) for memory in change.after if not memory.active)
    return words


def _leaving_dates(work: Workspace, memories: list[Memory]) -> dict[str, date]:
    """The first day on which maintenance would archive each memory: after its end date, or when it has gone unused."""
    own = [memory for memory in memories if memory.active and not memory.followed]
    last_days = {memory.id: memory.expires for memory in own if memory.expires}
    matched = judging.matched(work)
    for memory in own:
        if may_fade(memory, work.config) and (used := last_use(memory, matched.get(memory.id), work.today)):
            last_day = used + timedelta(days=work.config.expire_days)
            last_days[memory.id] = min(last_day, last_days.get(memory.id, last_day))
    return {key: day + timedelta(days=1) for key, day in last_days.items() if day < date.max}


def japanese(reason: str) -> str:
    """A judge's own words, and what an earlier release recorded, have no code and stay as they are."""
    if not isinstance(reason, Reason):
        return reason
    values = {name: japanese(value) if isinstance(value, str) else value for name, value in reason.values.items()}
    return translations()[reason.code].format_map(values)


@cache
def translations() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("reasons.toml").read_text(encoding="utf-8"))

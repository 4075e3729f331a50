"""What the report's scripts are given: the whole store as JSON, with its secrets masked."""

import re
from datetime import date, timedelta
from typing import Any

from exomemory import config
from exomemory.changes import Change, Op
from exomemory.memory import Memory
from exomemory.pipeline.steps.expire import expire
from exomemory.service import lookup, proposals
from exomemory.service.runs import runs
from exomemory.service.status import status
from exomemory.service.workspace import Workspace
from exomemory.store.state.api_use import Spend
from exomemory.text.display import printable
from exomemory.text.normalise import title_of
from exomemory.text.secrets import mask

_UNUSED = ("type", "fixed", "files", "seq")
_CLIPPED_WORD = re.compile(r"(?<![!-~])[!-~]++…")


def collect(work: Workspace) -> dict[str, Any]:
    memories = lookup.memories(work, lookup.Filter(all_projects=True), archived=True)
    last_days = _expiry_dates(work, memories)
    page = _Masking()
    data = {
        "time": config.now().isoformat(timespec="seconds"),
        "status": page.value(status(work)),
        "spend": {day: [spent.usd, spent.calls] for day, spent in Spend(work.ledger).items().items()},
        "memories": [page.memory(memory) | last_days.get(memory.id, {}) for memory in memories],
        "proposals": [page.change(change) for change in proposals.waiting(work)],
        "runs": [
            {"id": run.id, "time": run.time, "command": run.command, "undone": run.undone, "undoes": run.undoes}
            | {"counts": run.counts, "added": run.added, "changes": [page.change(change) for change in run.changes]}
            for run in runs(work)
        ],
    }
    work.tell_masked(page.kinds)
    return data


def _expiry_dates(work: Workspace, memories: list[Memory]) -> dict[str, dict[str, str]]:
    """The first day on which maintenance would archive each memory, if it is not used again."""
    life = timedelta(days=work.config.expire_days + 1)
    fading = (change.before[0] for change in expire((m for m in memories if m.active), date.max, work.config))
    return {memory.id: {"expires": str(memory.last_used + life)} for memory in fading if memory.last_used}


class _Masking:
    def __init__(self) -> None:
        self.kinds: list[str] = []  # grows with every secret that is met
        self._seen: dict[str, tuple[str, tuple[str, ...]]] = {}  # most texts are in the store and in a run too

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            if value not in self._seen:
                masked = mask(value)
                self._seen[value] = printable(masked.text), masked.kinds
            text, kinds = self._seen[value]
            self.kinds += kinds
            return text
        if isinstance(value, dict):
            return {name: self.value(item) for name, item in value.items()}
        return [self.value(item) for item in value] if isinstance(value, list) else value

    def memory(self, memory: Memory) -> dict[str, Any]:
        met = len(self.kinds)
        record = {name: self.value(item) for name, item in memory.to_json().items() if item and name not in _UNUSED}
        if len(self.kinds) > met:  # what was made from the text may hold a piece of the secret, too short to be known
            record |= {"summary": "", "keywords": []}
            if memory.title.rstrip("…") in memory.text or "title" not in memory.fixed:
                record["title"] = title_of(record["text"])
        return record

    def change(self, change: Change) -> dict[str, Any]:
        met = len(self.kinds)
        before, after = ([self.memory(memory) for memory in side] for side in (change.before, change.after))
        # A reason may quote single words of its memories, and a repair's quotes a clipped title.
        reason = _CLIPPED_WORD.sub("…", change.reason) if change.op is Op.INDEX else change.reason
        reason = "[masked: the reason may quote a secret]" if len(self.kinds) > met else self.value(reason)
        names = {"id": change.id, "op": change.op.value, "judged_by": change.judged_by.value}
        return names | {"reason": reason, "before": before, "after": after}

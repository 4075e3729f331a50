"""What a briefing says once: that a source has lost many notes, or that a repository has notes to follow."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from exomemory import config
from exomemory.project import Project
from exomemory.sources.following.watch import Watch
from exomemory.sources.formats.paths import walk_markdown
from exomemory.store.followed import TEAM_FOLDER
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.readings import FollowOffer, FollowOffers, Loss, Losses

if TYPE_CHECKING:
    from exomemory.changes import Change

_MANY = 5  # fewer are what a person deletes by hand, unless they were most of a small source
_FEW = 3
_AT_ONCE_SECONDS = 3600  # a tool that tidies deletes one file at a time, with catch-ups in between


def record_loss(ledger: Ledger, watch: Watch, run: str | None, made: "Sequence[Change]") -> None:
    """Count what a catch-up archived. What it brought back, as on a return to a branch, no longer counts."""
    if not run:
        return
    table, now = Losses(ledger), config.now().timestamp()
    lost = [change.ids[0] for change in made if change.op == "forget"]
    earlier = table.get(watch.source.key)
    if not (lost or earlier):
        return
    back, runs = {change.result for change in made}, {}
    if earlier and (now - earlier.time < _AT_ONCE_SECONDS or _is_many(_count(earlier), watch)):
        runs = {name: kept for name, ids in earlier.runs.items() if (kept := [key for key in ids if key not in back])}
    time = earlier.time if earlier and not lost else now
    table.put({watch.source.key: Loss(time, runs | ({run: lost} if lost else {}))})


def losses(ledger: Ledger, visible: Sequence[Watch]) -> list[str]:
    lines, table = [], Losses(ledger)
    for watch in visible:
        if (loss := table.get(watch.source.key)) and _is_many(_count(loss), watch):
            undo = " and ".join(f"`exomemory undo {run}`" for run in reversed(list(loss.runs)))
            lines.append(
                f"Tell the user that {_count(loss)} notes were removed from {watch.path}, so their memories were "
                f"archived. If that was not meant, {undo} brings them back."
            )
            table.delete([watch.source.key])
        elif _is_many(fewer := _files_removed(watch), watch):
            # The catch-up has only just been started, so there is no run to name yet.
            lines.append(
                f"Tell the user that {fewer} note files were removed from {watch.path}, so their memories are being "
                "archived. If that was not meant, `exomemory undo RUN` brings them back, where RUN is the catch-up "
                "that `exomemory history` lists."
            )
    return lines


def _files_removed(watch: Watch) -> int:
    """Since the last reading. A folder that is missing or empty has lost nothing."""
    return len(watch.last.signatures) - len(watch.signatures) if watch.last and watch.folder and watch.walked[0] else 0


def _count(loss: Loss) -> int:
    return sum(map(len, loss.runs.values()))


def _is_many(lost: int, watch: Watch) -> bool:
    return lost >= _MANY or (lost >= _FEW and bool(watch.folder) and lost >= len(watch.walked[0]))


def offer(ledger: Ledger, project: Project | None, visible: Sequence[Watch]) -> list[str]:
    """It quotes nothing from the folder, since nothing in a repository is read until the user follows it."""
    if not project or not os.path.isdir(folder := project.root / TEAM_FOLDER):
        return []
    table = FollowOffers(ledger)
    if any(map(table.get, project.ids)) or not any(walk_markdown(folder)):
        return []
    table.put({project.id: FollowOffer(config.now().timestamp())})  # also if they follow it, and may cease to
    if any(watch.covers(folder) or watch.folder == folder.resolve() for watch in visible):
        return []
    path = TEAM_FOLDER.as_posix()
    return [
        f"Tell the user that this repository has team notes in {path}, which exomemory does not read unless they ask; "
        f"`exomemory follow {path}` in its top folder does that. This is said only once."
    ]

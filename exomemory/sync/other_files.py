"""Merges the files of a store that hold no memories: settings, git's own, and whatever else people keep there."""

import os
import tomllib

from exomemory import config
from exomemory.store import layout, switches
from exomemory.store.entries.draft import Rewrite
from exomemory.store.store import Store
from exomemory.sync.fields import Conflict
from exomemory.sync.git import Blob, Repository, Tree
from exomemory.sync.sequences import merge_in_order

_SETTINGS = "config.toml"


def bring_over(
    store: Store, git: Repository, names: list[str], trees: tuple[Tree, ...], read: dict[Blob, bytes], commit: str
) -> tuple[list[Rewrite], list[Conflict]]:
    """git itself brings over what only the other machine changed, with its mode. Doing that twice does no harm."""
    rewrites, conflicts, taken, deleted = [], [], [], []
    for name in names:
        base, ours, theirs = (tree.get(name) for tree in trees)
        mine = layout.read(store.home / name) if not ours or ours.is_file else None
        if ours == theirs or (ours != base and not theirs):
            continue
        if ours == base and not theirs:
            deleted.append(name)
        elif ours == base if ours else not os.path.lexists(store.home / name):
            taken.append(name)
        elif (
            mine is not None
            and theirs in read
            and ((merged := _merged(name, read.get(base) if base else None, mine, read[theirs])) is not None)
        ):
            rewrites.append(store.replacement(name, merged))
        else:
            cure = f"this machine's is kept, and `git show {commit[:12]}:{name}` in the store prints the other"
            conflicts.append(Conflict(f"{name} was changed on both machines; {cure}", ()))
    if deleted:
        git.run("rm", "--quiet", "--", *deleted)
    if taken:
        git.run("checkout", "--quiet", commit, "--", *taken)
    return rewrites, conflicts


def _merged(name: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """A file that both machines changed. None if the two cannot be joined."""
    if name in (layout.FORMAT_FILE, layout.LAST_MAINTENANCE):
        return max(ours, theirs, key=lambda data: (layout.maintenance_time(data) or 0, layout.number_in(data) or 0))
    if name.startswith(f"{switches.FOLDER}/"):  # its first line is `off` or `on`, and off wins
        (ours_on, *our_ids), (theirs_on, *their_ids) = (data.splitlines() or [b""] for data in (ours, theirs))
        ids = [each.decode(errors="replace") for each in dict.fromkeys([*our_ids, *their_ids])]
        return switches.file_data(ids, on=ours_on == theirs_on == b"on")
    if b"\0" in ours + theirs:
        return None
    if base is None:
        base = config.template().encode() if name == _SETTINGS else b""
    merged = b"".join(line + b"\n" for line in merge_in_order(*(data.splitlines() for data in (base, ours, theirs))))
    if name == _SETTINGS:
        try:
            tomllib.loads(merged.decode("utf-8-sig"))
        except ValueError:  # both set the same key
            return None
    elif name not in layout.GIT_FILES and not name.endswith((".md", ".txt")):
        return None  # both sides' lines may not make a valid file of another kind
    return merged

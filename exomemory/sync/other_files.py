"""Merges the files of a store that hold no memories: settings, git's own, and whatever else people keep there."""

import tomllib

from exomemory import config
from exomemory.store import layout, switches
from exomemory.sync.sequences import merge_in_order

_SETTINGS = "config.toml"


def merge(name: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """A file that both machines changed. None if the two cannot be joined."""
    if name in (layout.FORMAT_FILE, layout.LAST_MAINTENANCE):
        return max(ours, theirs, key=lambda data: (layout.last_maintained(data) or 0, layout.number_in(data) or 0))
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

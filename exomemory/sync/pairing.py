"""Follows an entry that has no id written in it. Its id is made from its words, so a hand edit changes that too."""

from difflib import SequenceMatcher

from exomemory.sync.erasures import Erased
from exomemory.sync.snapshot import StoreVersion, Version

_SAME_ENTRY = 0.6  # the share of characters in common from which difflib calls two texts a close match
_COMPARED_CHARS = 400
_MOST_COMPARISONS = 10_000  # beyond this, an entry is followed only if its text is unchanged


def former_ids(base: StoreVersion, side: StoreVersion, erased: Erased) -> dict[str, str]:
    """The id in `base` of each memory that `side` has under another. What it has `erased` is under none."""
    gone = {key: old for key, old in base.versions.items() if key not in side.versions and _is_unnamed(key, old)}
    gone = {key: old for key, old in gone.items() if not erased.has_id(key)}
    new = {key: version for key, version in side.versions.items() if key not in base.versions}
    by_text = {old.memory.text: key for key, old in gone.items()}
    former = {key: by_text.pop(now.memory.text) for key, now in new.items() if now.memory.text in by_text}
    followed = set(former.values())
    if (len(gone) - len(former)) * (len(new) - len(former)) > _MOST_COMPARISONS:
        return former
    scores = [
        (_likeness(old, now), key, old_key)
        for old_key, old in gone.items()
        if old_key not in followed
        for key, now in new.items()
        if key not in former and not now.memory.seq  # one with a `seq` was saved by a command, not typed
    ]
    for score, key, old_key in sorted(scores, reverse=True):
        if score >= _SAME_ENTRY and key not in former and old_key not in followed:
            former[key] = old_key
            followed.add(old_key)
    return former


def _is_unnamed(key: str, version: Version) -> bool:
    return version.entry.bare or version.entry.key != key


def _likeness(old: Version, new: Version) -> float:
    if old.memory.kind is not new.memory.kind:
        return 0.0
    before, after = (version.memory.text[:_COMPARED_CHARS] for version in (old, new))
    return SequenceMatcher(None, before, after, autojunk=False).ratio()

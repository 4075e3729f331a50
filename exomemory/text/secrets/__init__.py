"""Masks secrets in text, and leaves the words around them.

`by_shape` finds those that look like secrets, such as a vendor's token. `names` finds words such as "password", and
`by_wording` the values that they announce. Both ask `values` how random a value looks.

The rules are written here because every hook runs them, and a maintained set is too slow to load: detect-secrets 1.5
takes about 200 ms to import and scan one line. For the same reason a pattern is compiled only when plain string tests
find that it could match.
"""

from typing import NamedTuple

from exomemory.text.not_secret import marked_values, may_hold_mark
from exomemory.text.secrets import by_shape, names
from exomemory.text.secrets.values import MASK_START, Secret

_PASSES = 8  # masking a secret can lay bare one that touched it; a few passes settle that, in linear time


class Masked(NamedTuple):
    text: str
    kinds: tuple[str, ...]  # what this call masked, each kind once; empty if the text is unchanged


def mask(text: str) -> Masked:
    """Replace each secret by `[masked:KIND]`, unless the user marked it as none. Masking again changes nothing."""
    kinds: dict[str, None] = {}
    for _ in range(_PASSES):
        if not (secrets := find_secrets(text)):
            break
        parts, kept = [], 0
        for start, end, kind in secrets:
            parts += [text[kept:start], f"{MASK_START}{kind}]"]
            kept, kinds[kind] = end, None
        text = "".join(parts) + text[kept:]
    return Masked(text, tuple(kinds))


def find_secrets(text: str) -> list[Secret]:
    """Where the secrets are, in order and apart. Of two that overlap, the one with a known shape counts."""
    lowered = text.replace("İ", "i").lower()  # the one letter that is longer in lower case
    found = list(by_shape.find(text, lowered))
    for name in names.find(text, lowered):
        from exomemory.text.secrets import by_wording  # most texts name no secret, which spares a hook this import

        found += by_wording.find(text, name)
    if not found:
        return []
    taken, secrets = bytearray(len(text)), []
    for secret in found:
        if taken.find(1, secret.start, secret.end) < 0 and not holds_mask(text[secret.start : secret.end]):
            taken[secret.start : secret.end] = b"\1" * (secret.end - secret.start)
            secrets.append(secret)
    secrets.sort()
    kept = marked_values(text, [secret[:2] for secret in secrets]) if may_hold_mark(text) else set()
    return [secret for secret in secrets if text[secret.start : secret.end] not in kept]


def holds_mask(text: str) -> bool:
    """Whether a value was masked in `text`. Two such texts may read the same and have said different things."""
    return MASK_START in text

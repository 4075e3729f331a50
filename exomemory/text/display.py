"""Users' text, made safe to show."""

import re

# Control characters can move a terminal's cursor or set its title, and direction overrides can disguise what is shown.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """`text` with each character that a terminal would act on written out as an escape."""
    if text.replace("\n", "").isprintable():  # the usual case, which spares a hook compiling the pattern
        return text
    return re.sub(_UNSAFE, lambda unsafe: unsafe[0].encode("unicode_escape").decode(), text)

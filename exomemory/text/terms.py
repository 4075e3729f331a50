"""Search terms."""

import re
import unicodedata


def terms(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+|[^\W\x00-\x7f]", unicodedata.normalize("NFKC", text).casefold())

"""Calendar dates as people write them."""

import re
import unicodedata
from datetime import date

# Year first only: 03/05/2026 is March to some people and May to others.
DATE = re.compile(r"(\d{4}) ?[-/.年－／] ?(\d{1,2}) ?[-/.月－／] ?(\d{1,2})(?!\d)(?: ?日)?")


def parse_date(text: str) -> date | None:
    """The date that `text` starts with (2026-03-05, 2026/3/5, 2026.3.5, 2026年3月5日), if it is a real one."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        found = DATE.match(unicodedata.normalize("NFKC", text.strip()))
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None

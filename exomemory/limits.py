"""Limits on input. Each is far above real use, and exists so that a mistake is refused quickly."""

from exomemory.errors import InputError

NOTE_CHARS = 100_000  # about 25 pages
QUERY_CHARS = 10_000
IMPORT_FILE_BYTES = 256 * 2**20  # 100,000 notes take about 30 MB
FRONTMATTER_CHARS = 64_000
JSON_DEPTH = 100  # a memory nests two deep; Python's own parser gives up near 1,000
YAML_DEPTH = 20
YAML_ALIASES = 50
REQUEST_MEMORIES = 50  # what one request to a model may hold


def check_length(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InputError("too_long", f"{what} has {len(text):,} characters and the limit is {limit:,}; split it")

"""Limits on input. Each is far above real use, and exists so that a mistake is refused quickly."""

from exomemory.errors import InputError

NOTE_CHARS = 100_000  # about 25 pages
QUERY_CHARS = 10_000
# A whole import is held in memory, and these keep it under 2 GB: it takes about 10 KB a note and 18 bytes a byte.
IMPORT_FILE_BYTES = 32 * 2**20  # of one file, or of a folder's Markdown together
IMPORT_NOTES = 100_000
IMPORT_LINES = 1_000_000  # of Markdown
FRONTMATTER_CHARS = 64_000
JSON_DEPTH = 100  # a memory nests two deep; Python's own parser gives up near 1,000
YAML_DEPTH = 20
YAML_ALIASES = 50
REQUEST_MEMORIES = 50  # what one request to a model may hold


def check_length(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InputError("too_long", f"{what} has {len(text):,} characters and the limit is {limit:,}; split it")


def check_count(path: object, count: int, what: str = "notes", limit: int = IMPORT_NOTES) -> None:
    if count > limit:
        raise InputError("too_long", f"{path} is over the limit of {limit:,} {what} at a time; split it")

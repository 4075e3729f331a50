"""Limits on input. Each is far above real use, and exists so that a mistake is refused quickly."""

from exomemory.errors import InputError

NOTE_CHARS = 100_000  # about 25 pages
QUERY_CHARS = 10_000
# These keep an import under 2 GB. A Markdown file of bullets, the costliest input, takes about 27 bytes a byte.
IMPORT_FILE_BYTES = 64 * 2**20  # of a file that is read at once
FOLDER_BYTES = 96 * 2**20  # of a folder's Markdown together
IMPORT_NOTES = 100_000
IMPORT_LINES = 1_000_000  # of a Markdown file
FOLDER_LINES = 2_000_000
STREAMED_BYTES = 256 * 2**20  # of JSON Lines or an exported folder, which are read and saved a piece at a time
STREAMED_LINES = 1_000_000  # of records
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

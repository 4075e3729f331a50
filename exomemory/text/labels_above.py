"""The labels above a passage now come from the Markdown reader."""

from exomemory.markdown.passages import labels_above

__all__ = ["labels_above"]

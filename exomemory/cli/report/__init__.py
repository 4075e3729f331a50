"""The HTML report."""

from html import escape

from exomemory.service.workspace import Workspace
from exomemory.text.secrets import mask


def render(work: Workspace) -> bytes:
    items = (f"<li>{escape(mask(each.content).text)}" for each in work.reader.read(lambda index: index.memories()))
    return f"<!doctype html><meta charset=utf-8><title>exomemory</title><ul>{''.join(items)}</ul>".encode()

"""The tool that learns from past conversations. A tool's docstring is the description that the model reads."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from exomemory.learn import operation as learning
from exomemory.server.call import answer
from exomemory.server.maintenance import pages
from exomemory.workspace import Workspace


def learn(dry_run: Annotated[bool, Field(description="Only estimate how much there is to read.")] = False) -> str:
    """Learn what the user said in this project's past conversations. Only when the user has asked or agreed.

    The user's turns come back as pages: answer each with submit_verdicts. That takes many tokens, so use the learn
    skill where there is one. It goes on from where it stopped, and one undo reverses all.
    """

    def start(work: Workspace) -> Iterator[str]:
        result, page = (learning.estimate(work), None) if dry_run else learning.with_host(work)
        if result.pending:
            size = f"{result.pages} page(s) of about {result.tokens:,} tokens in all"
            yield f"Estimate: {result.pending} passage(s) are unread, in {size}."
        if dry_run:
            yield "Nothing was changed."
        elif page or result.run or result.calls or result.proposals:
            yield from pages(work, result, page)
        if not (result.pending or result.changes or result.calls or work.notices):
            yield "There is nothing new to read."

    return answer(start)

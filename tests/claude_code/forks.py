"""Plays both the main conversation and a skill's fork, and tells their requests apart."""

from tests.claude_code.loopback import PREFIX, strings
from tests.server.pages import answered

_MOST_PAGES = 12


def judging(reply, then=()):
    """A script's steps that answer every page with `reply`. Once the fork has ended, the main model does `then`."""
    rest = list(then)
    ended = []

    def step(result):
        if ended:
            return rest.pop(0) if rest else None
        if arguments := answered(result, reply):
            return "submit_verdicts", arguments
        return ended.append(True)

    return [step] * _MOST_PAGES


def is_fork(request):
    return all(tool["name"].startswith(PREFIX) for tool in request["tools"])


def seen(claude, *, fork):
    """All that the forks, or the main conversation, have sent to the model."""
    requests = [request for request in claude.model.requests if is_fork(request) == fork]
    assert requests
    return "\n".join(text for request in requests for text in strings(request["messages"]))

import pytest

from exomemory.background import consent
from tests.background.mod import Conversation


@pytest.fixture
def begin(home):
    """Begins a conversation, with the user's consent."""
    consent.decide(home, on=True)
    begun = []

    def conversation(**options):
        begun.append(Conversation(home, **options))
        return begun[-1]

    yield conversation
    for each in begun:
        each.close()


@pytest.fixture
def talk(begin):
    return begin()

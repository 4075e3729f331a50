"""Small groups of related memories, so that a judge sees only those that might be merged."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from exomemory.memory import Memory
from exomemory.pipeline.steps.merge.neighbours import Link
from exomemory.pipeline.steps.merge.pairs import Pairing

# Small enough for a model to compare every pair, and for six groups to fill a request.
GROUP_SIZE = 8
# A memory is in at most one group of each round, so a judge is sent at most this many times the store's text.
ROUNDS = 2
# Embeddings give even unrelated texts a high cosine. Scaled by this, their pairs rank below near copies.
_EMBEDDING_WEIGHT = 0.5


def groups(
    memories: Sequence[Memory],
    extra_pairs: Iterable[tuple[int, int, float]] = (),
    judged: Callable[[int, int], bool] = lambda one, other: False,
) -> list[tuple[tuple[Memory, ...], dict[str, str]]]:
    """Groups within one project, each oldest first and with the excerpts of its long memories.

    The likeliest come first, in case the budget runs out. `extra_pairs` are two places in `memories` and their cosine,
    for pairs already known to be related. A pair that has been `judged` makes no group.
    """
    projects = defaultdict(list)
    for at, memory in enumerate(memories):
        projects[memory.project].append(at)
    pairing = Pairing(memories)
    found = [
        (cosine * _EMBEDDING_WEIGHT, one, other)
        for one, other, cosine in extra_pairs
        if one != other and memories[one].project == memories[other].project
    ]
    for places in projects.values():
        found += pairing.links(places)
    found = sorted((link for link in found if not judged(*link[1:])), key=lambda link: -link[0])
    found = pairing.affordable(found, is_new=lambda at: not judged(at, at))

    def age(at: int) -> tuple[int, int]:
        day = memories[at].date
        return day.toordinal() if day else 0, at

    return [(tuple(memories[at] for at in sorted(group, key=age)), pairing.excerpts(group)) for group in _cover(found)]


def _cover(found: list[Link]) -> Iterator[list[int]]:
    """Join along the strongest links while groups stay small. Links that this cuts get another round."""
    for _ in range(ROUNDS):
        group_of: dict[int, list[int]] = {}
        cut = []
        for link in found:
            one, other = (group_of.setdefault(at, [at]) for at in link[1:])
            if one is other:
                continue
            if len(one) + len(other) > GROUP_SIZE:
                cut.append(link)
                continue
            one += other
            group_of.update(dict.fromkeys(other, one))
        yield from {members[0]: members for members in group_of.values() if len(members) > 1}.values()
        found = cut

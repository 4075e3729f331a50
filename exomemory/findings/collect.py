"""Findings for a store, or for other tools' files: what a user should look at, found with no model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from exomemory.changes import Finding
from exomemory.claude_code import INDEX_CHARS, INDEX_LINES, auto_memory_folder, loaded_lines
from exomemory.findings.conflicts import conflicts
from exomemory.findings.gone_files import Repository
from exomemory.findings.links import LinkTargets, links
from exomemory.findings.places import FilePlaces, Places, Spot, StorePlaces
from exomemory.memory import Memory
from exomemory.project import find_checkout
from exomemory.reasons import Reason, because, edited
from exomemory.sources.corpus import Corpus
from exomemory.text.normalise import clip, printable
from exomemory.text.secrets import mask
from exomemory.workspace import Workspace

MOST_FINDINGS = 20  # of each code; they are read in a conversation, where every line is paid for
_MOST_PLACES = 8  # named in one finding
_MOST_CUT_OFF = 20
_NAME_CHARS = 60
_MORE = {"conflict": "more_conflicts", "dead_link": "more_dead_links", "file_gone": "more_files_gone"}

_Cluster = tuple[Reason, list[Spot]]  # what is wrong, and everywhere that it is


def findings_in_store(work: Workspace, memories: Sequence[Memory], home: Path | None = None) -> list[Finding]:
    """For the active `memories` of the store at `home`. With the user's own, this project's auto-memory index too."""
    current = [memory for memory in memories if memory.active and not memory.has_ended(work.today)]
    places = StorePlaces(home or work.home)
    repository = Repository(work.project.root, work.scope) if work.project else None
    index = None if home else _index_in(auto_memory_folder(work.cwd))
    return _findings(current, places, repository, index)


def findings_in_files(work: Workspace, corpus: Corpus) -> list[Finding]:
    path = corpus.path.resolve()
    folder = path if path.is_dir() else path.parent
    checkout = find_checkout(work.cwd if folder == auto_memory_folder(work.cwd).resolve() else folder)
    repository = Repository(checkout.root, (None,)) if checkout else None
    active = [memory for memory in corpus.memories if memory.active]
    return _findings(active, FilePlaces(path), repository, _index_at(path))


def _index_at(path: Path) -> Path | None:
    """The index that `path` holds, or is."""
    if path.is_dir():
        return _index_in(path)
    return path if path.name.lower() == "memory.md" else None


def _index_in(folder: Path) -> Path | None:
    return next((path.parent.resolve() / path.name for path in folder.glob("[Mm][Ee][Mm][Oo][Rr][Yy].md")), None)


def _findings(
    memories: Sequence[Memory], places: Places, repository: Repository | None, index: Path | None
) -> list[Finding]:
    gone = repository.gone(memories) if repository else {}
    targets = LinkTargets(memories, places, repository)
    dead: dict[str, list[Spot]] = defaultdict(list)
    # The index's own lines are not notes, so it is read whole, in place of those that are.
    linking = [memory for memory in memories if memory.source != str(index)]
    for memory in [places.whole(index), *linking] if index else linking:
        for link in links(memory.text):
            if targets.is_dead(link, memory):
                dead[f"[[{link.target}]]" if link.wiki else link.target].append(Spot(memory, link.offset))
    found = {
        "conflict": [(because("values_conflict"), spots) for spots in conflicts(memories)],
        "dead_link": [(because("dead_link", target=target), spots) for target, spots in dead.items()],
        "file_gone": [(because("file_gone", file=name), at) for name, at in gone.items()],
    }
    findings = list(_too_long(index, memories, places)) if index else []
    for code, clusters in found.items():
        findings += [_finding(code, cluster, places) for cluster in clusters[:MOST_FINDINGS]]
        if more := len(clusters[MOST_FINDINGS:]):
            findings.append(Finding(code, because(_MORE[code], count=more)))
    return findings


def _finding(code: str, cluster: _Cluster, places: Places) -> Finding:
    headline, spots = cluster
    named = [f"{places.name(spot)} {spot.detail}".rstrip() for spot in spots[:_MOST_PLACES]]
    message = because("found_at", finding=headline, places=_listed(list(dict.fromkeys(named)), len(spots) - len(named)))
    return Finding(code, _safe(message), tuple(dict.fromkeys(spot.memory.id for spot in spots if spot.memory.id)))


def _too_long(index: Path, memories: Sequence[Memory], places: Places) -> Iterator[Finding]:
    """The part of an auto-memory index that Claude Code never loads."""
    text = places.whole(index).text
    loaded = len(loaded_lines(text))
    if not (lines := [line for line in text.split("\n")[loaded:] if line.strip()]):
        return
    lost = "\n".join(lines)
    files = {str(index.parent / link.target) for line in lines for link in links(line)}
    ids = [m.id for m in memories if m.source in files or (m.source == str(index) and m.text[-80:] in lost)]
    limit = because("lines", count=INDEX_LINES) if loaded == INDEX_LINES else because("characters", count=INDEX_CHARS)
    names = _listed([_line_name(line) for line in lines[:_MOST_CUT_OFF]], len(lines) - _MOST_CUT_OFF)
    place = f"{places.shown(index)}:{loaded + 1}"
    message = because("index_too_long", place=place, limit=limit, count=len(lines), names=names)
    yield Finding("index_too_long", _safe(message), tuple(ids))


def _line_name(line: str) -> str:
    """The note that a line of the index links to, or else its first words."""
    return next((link.target for link in links(line)), f'"{clip(line.lstrip("-*# "), _NAME_CHARS)}"')


def _listed(items: list[str], more: int) -> str:
    return because("and_more_places", items="; ".join(items), count=more) if more > 0 else "; ".join(items)


def _safe(message: str) -> str:
    return edited(message, lambda text: printable(mask(text).text))

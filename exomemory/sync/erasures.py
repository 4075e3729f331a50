"""Tells the other machine which removals were erasures, in a commit message. Only those are destroyed there."""

from exomemory.store import layout
from exomemory.store.state.erasures import Erasures
from exomemory.store.state.ledger import Ledger
from exomemory.sync.git import Repository
from exomemory.sync.snapshot import StoreVersion

_LABEL = "Erased: "


def announce(ledger: Ledger, git: Repository, commit: str | None) -> None:
    """Commit the ids that were erased here and are still in the remote's `commit`. No other id is revealed."""
    erasures = Erasures(ledger)
    if not (untold := erasures.keys()):
        return
    files = {name: blob for name, blob in git.tree(commit).items() if blob.is_file and layout.is_scanned(name)}
    read = git.read(files.values())
    theirs = StoreVersion({name: read[blob] for name, blob in files.items()})
    if lines := [f"{_LABEL}{key}\n" for key in theirs.versions if Erasures.key(key) in untold]:
        git.commit(f"Erase memories\n\n{''.join(lines)}", always=True)
    erasures.delete(untold)


def announced(git: Repository, since: str, commit: str) -> set[str]:
    """The ids that were erased on the way to `commit`, and not on the way to `since`."""
    lines = git.text("log", "--format=%B", f"{since}..{commit}").splitlines()
    return {line.removeprefix(_LABEL) for line in lines if line.startswith(_LABEL)}

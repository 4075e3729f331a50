"""A file that says that no memory has a trigger, so that the plugin's hook.sh need not start Python before a tool call.

hook.sh trusts it while no Markdown of the store, and none at the followed paths that it lists, is newer than it is.
"""

import os
from contextlib import suppress

from exomemory.errors import ExomemoryError
from exomemory.store import followed, layout
from exomemory.store.index.database import Index

FILE = f"{layout.CACHE}/no-triggers"


def update(index: Index) -> None:
    """Write the file if it is true, and else delete it. Without it hooks are only slower, so a failure is no error."""
    if not index.on_disk:
        return
    home = index.path.parents[1]
    with suppress(OSError, ExomemoryError):
        (home / FILE).unlink(missing_ok=True)
        if index.has_triggers():
            return
        if index.signatures() == layout.signatures(layout.scan(home)):
            paths = [str(home / followed.FOLDER), *(source.path for source in followed.sources(home))]
            layout.make_file(home / FILE)
            (home / FILE).write_bytes(os.fsencode("".join(f"{path}\n" for path in paths)))

"""The jobs that a hook may start in a detached process, with `store.jobs.start`."""

from contextlib import closing
from pathlib import Path

from exomemory.errors import ExomemoryError
from exomemory.store.jobs import claim_file
from exomemory.store.reader import Reader


def work(folder: str, job: str, *arguments: str) -> None:
    """The detached process."""
    from exomemory.background import unattended
    from exomemory.delivery import faults

    home = Path(folder)
    try:
        if job == "maintain":
            unattended.run(home)
        elif job == "learn":
            from exomemory.learn import operation

            operation.in_background(home, Path(*arguments))
        elif job == "catch-up":
            from exomemory.sources.following.catch_up import catch_up
            from exomemory.workspace import Workspace

            with Workspace(home, Path(*arguments)).once() as caught_up:
                catch_up(caught_up)
                if failed := [notice for notice in caught_up.notices if notice.code == "catch_up_failed"]:
                    raise ExomemoryError(*failed[0])
        else:
            with closing(Reader(home)) as reader:
                reader.with_index(lambda index: None)
            if unusable := [notice for notice in reader.notices if notice.code == "index_unavailable"]:
                raise ExomemoryError(*unusable[0])
    except Exception as error:  # noqa: BLE001 - nobody sees this process's traceback
        faults.record(f"background {job}", error)
    else:
        claim_file(home, job).unlink(missing_ok=True)

"""Ways to look at a store, and to break a process that writes one."""

import errno
import os
import stat
import traceback
from concurrent.futures import ThreadPoolExecutor

from exomemory import Exomemory, cli
from exomemory.store.commit import file_swap
from exomemory.store.entries import contents
from exomemory.store.entries.draft import read_text
from exomemory.store.reader import Reader

EPISODES, KNOWLEDGE, DECISIONS = "episodic/context-log.md", "semantic/frameworks.md", "semantic/decisions.md"
PREFERENCES = "procedural/preferences.md"
KINDS = ("episode", "knowledge", "decision", "preference")
KILLED = 137


def memories(home, *, archived=True):
    with Exomemory(home) as store:
        return store.list(archived=archived, all_projects=True)


def texts(home, *, archived=True):
    return sorted(memory.text for memory in memories(home, archived=archived))


def files(folder):
    """The bytes of every file that is neither derived nor this machine's own."""
    own = {".cache", "lock", "ledger.db"}
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and own.isdisjoint(path.parts))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def holding(folder, text):
    """The files whose bytes hold `text`, as UTF-8 or as JSON escapes it."""
    forms = text.encode(), text.encode("unicode_escape")
    paths = (path for path in folder.rglob("*") if path.is_file())
    return [path.relative_to(folder).as_posix() for path in paths if any(form in path.read_bytes() for form in forms)]


def append(path, text):
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(text)


def edit(path, old, new):
    data = path.read_bytes()
    assert old.encode() in data
    path.write_bytes(data.replace(old.encode(), new.encode(), 1))


def assert_sound(home, *, in_step=True):
    """Ids are unique, the index is what a rebuild gives, and MEMORY.md has one line for each active memory."""
    kept, rebuilt = Reader(home), Reader(home, on_disk=False)
    views = [reader.read(lambda index: (index.memories(archived=True), index.problems())) for reader in (kept, rebuilt)]
    kept.close()
    rebuilt.close()
    found = {memory.id: memory for memory in views[0][0]}
    assert len(found) == len(views[0][0])
    assert (found, views[0][1]) == ({memory.id: memory for memory in views[1][0]}, views[1][1])
    if in_step:
        lines = contents.lines(read_text((home / "MEMORY.md").read_bytes())[0])
        active = [(memory.id, memory.title) for memory in found.values() if memory.active]
        assert sorted((line.id, line.title) for line in lines) == sorted(active)


def spawn(work):
    """Start `work` in a forked process, whose exit status is what it returns. Windows cannot fork, and has a thread."""
    if not hasattr(os, "fork"):
        return ThreadPoolExecutor(1).submit(work)
    if pid := os.fork():
        return pid
    try:
        os._exit(work() or 0)
    except BaseException:  # noqa: BLE001  (the child must never return into pytest)
        os.write(2, traceback.format_exc().encode())
        os._exit(99)


def wait(started):
    if not hasattr(os, "fork"):
        return started.result() or 0
    return os.waitstatus_to_exitcode(os.waitpid(started, 0)[1])


def command(*args):
    return cli.main([str(arg) for arg in args])


def intercept(before, patch=setattr):
    """Call `before(name, args)` ahead of each call that creates, syncs, renames or deletes a file."""

    def wrap(module, name):
        real = getattr(module, name)

        def call(*args, **kwargs):
            if name != "open" or args[1] & os.O_CREAT:
                before(name, args)
            return real(*args, **kwargs)

        patch(module, name, call)

    for name in ("open", "fsync", "replace", "unlink"):
        wrap(os, name)
    wrap(file_swap, "exchange")


def run_with_fault(args, step, fault):
    """The exit status of a command whose `step`th write meets `fault`; None if it makes fewer writes."""

    def child():
        count = 0

        def before(name, call):
            nonlocal count
            writes = name == "fsync" and stat.S_ISREG(os.fstat(call[0]).st_mode)
            if fault == "is killed" and name == "fsync" and not writes:
                return  # dying at a folder's sync leaves the same files as dying at the next call
            count += 1
            if count == step or (count > step and fault == "fails from then on"):
                if writes:
                    os.ftruncate(call[0], os.fstat(call[0]).st_size // 2)  # the write got halfway
                if fault == "is killed":
                    os._exit(KILLED)
                raise KeyboardInterrupt if fault == "is interrupted" else OSError(errno.ENOSPC, "No space left")

        intercept(before)
        status = command(*args)
        return status if count >= step else 77

    status = wait(spawn(child))
    return None if status == 77 else status

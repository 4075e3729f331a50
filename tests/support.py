"""Builders and probes that tests share."""

import datetime
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from exomemory.memory import Kind, Memory, new_id
from exomemory.text.normalise import title_of

ROOT = Path(__file__).parent.parent
TODAY = datetime.date(2026, 12, 20)


def shared_data(name):
    """A file of the evaluation data, which lies beside the checkout. The test is skipped without it."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"no evaluation data: {name}")
    return path


def memory(text, **fields):
    defaults = {"id": new_id(text, fields), "kind": Kind.KNOWLEDGE, "title": title_of(text), "date": TODAY}
    return Memory(text=text, **defaults | fields)


def markdown(home):
    """The bytes of every Markdown file in a store."""
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in sorted(home.rglob("*.md"))}


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


def run(*args, stdin="", cwd=None, **env):
    """Run the command line in a process of its own."""
    command = [sys.executable, "-m", "exomemory", *map(str, args)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, env=os.environ | env)


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    done = subprocess.run(["git", *identity, *map(str, args)], cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def repository(folder):
    """A new git repository with a root commit of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
    return folder

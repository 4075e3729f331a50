"""A project's transcripts are those of its folder, subfolders and worktrees, and no neighbour's."""

from exomemory.claude_code import transcript_folder
from exomemory.transcripts.places import Places
from tests.support import git, repository
from tests.transcripts.writing import write


def owned(folder):
    places = Places(folder)
    return {file.stem for file in places.candidates() if places.owns(file)}


def test_subfolders_and_worktrees_count_and_neighbours_with_the_same_slug_do_not(tmp_path):
    app = repository(tmp_path / "app")
    git(app, "worktree", "add", tmp_path / "feature")
    (app / "web").mkdir()
    ours = {"root": app, "sub": app / "web", "deleted": app / "gone", "worktree": tmp_path / "feature"}
    others = {"neighbour": repository(tmp_path / "app-web"), "nested": repository(app / "vendor"), "agent-1": app}
    for session, folder in (ours | others | {"deleted neighbour": tmp_path / "app-old"}).items():
        write("Hello", session=session, folder=folder)
    assert owned(app) == owned(app / "web") == owned(tmp_path / "feature") == set(ours)
    assert owned(tmp_path / "app-web") == {"neighbour"}


def test_transcripts_that_moved_with_their_project_count(tmp_path):
    app = repository(tmp_path / "app")
    write("Hello", folder=tmp_path / "old-name", to=transcript_folder(app) / "moved.jsonl")
    assert owned(app) == {"moved"}


def test_outside_a_repository_only_the_folder_itself_counts(tmp_path):
    write("Hello", session="here", folder=tmp_path)
    write("Hello", session="below", folder=tmp_path / "cwd")
    assert owned(tmp_path) == {"here"}

from exomemory.git import ask
from tests.support import repository


def test_none_is_an_answer_and_a_failure_is_not(tmp_path, monkeypatch):
    folder = repository(tmp_path / "app")
    (folder / ".gitignore").write_text("下書き\n", encoding="utf-8")
    assert ask(folder, "check-ignore", "-z", "--stdin", stdin="下書き\0notes\0") == "下書き\0"
    assert ask(folder, "check-ignore", "notes") == ""
    assert ask(tmp_path, "check-ignore", "notes") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert ask(folder, "check-ignore", "notes") is None


def test_the_repository_of_a_calling_git_hook_is_not_the_one_asked(tmp_path, monkeypatch):
    folder, other = repository(tmp_path / "app"), repository(tmp_path / "other")
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    assert ask(folder, "log", "--format=%s") == f"Start {folder}\n"

import pytest

from exomemory.tool_call import Action, simple_commands
from exomemory.trigger import BadTrigger, Trigger, triggers_from_json

STASH = Trigger("git stash")
FORCE = Trigger("git push --force*", unless=["--force-with-lease"])


@pytest.mark.parametrize(
    ("trigger", "line"),
    [
        (STASH, "git stash"),
        (STASH, "cd app && git -C . stash push -m wip"),
        (STASH, "ls;git stash|cat"),
        (STASH, "ls\r\ngit stash\r\n"),
        (STASH, "git \\\n  stash"),
        (STASH, "(git stash) 2>&1"),
        (STASH, "x=$(git stash)"),
        (STASH, "git stash>/dev/null"),
        (STASH, "LANG=C /usr/bin/git 'stash'"),
        (STASH, "echo it's && git stash"),
        (STASH, "cat <<EOF\nit's\nEOF\ngit stash # it's late"),
        (STASH, "echo $((1 << n))\ngit stash"),
        (FORCE, "git push origin main --force"),
        (Trigger("./deploy.sh"), "sh deploy.sh"),
        (Trigger("psql", contains="drop table"), "echo 'DROP TABLE a' | psql"),
        (Trigger("rm データ*"), "rm -r データ置き場"),
    ],
)
def test_command_matches(trigger, line):
    assert trigger.matches(Action(line))


@pytest.mark.parametrize(
    ("trigger", "line"),
    [
        (STASH, "git status && echo stash"),
        (STASH, "git status & stash"),
        (STASH, "stash git"),
        (STASH, "git stashed"),
        (STASH, 'git commit -m "no git stash; ever"'),
        (STASH, "git status # not git stash"),
        (STASH, "cat > notes <<'EOF'\ngit stash\nEOF"),
        (STASH, 'git commit -m "$(cat <<\'EOF\'\nSay "no git stash here"\nEOF\n)"'),
        (Trigger("git branch -D"), "git branch -d old"),
        (Trigger("deploy.sh"), "cat scripts/deploy.sh"),
        (FORCE, "git push --FORCE-with-lease --force"),
        (Trigger("psql", contains="drop table"), "psql -c 'select 1'"),
        (Trigger(path="*.py"), "python a.py"),
    ],
)
def test_command_does_not_match(trigger, line):
    assert not trigger.matches(Action(line))


def test_powershell_minds_no_case_and_keeps_backslashes():
    assert Trigger("Remove-Item -Recurse").matches(Action("ls | % { remove-item `\n $_ -recurse }", powershell=True))
    assert STASH.matches(Action("C:\\Git\\git.exe stash", powershell=True))


@pytest.mark.parametrize("line", ["", "'", '"\\', "<<", "a <<-", '"$(cat <<', "\\", "`", "&>", "#", "a\\\r\n"])
def test_any_line_can_be_split(line):
    assert all(simple_commands(line)) and all(simple_commands(line, powershell=True))


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*.sql", "db/migrations/001.sql", True),
        ("uv.lock", "tools/uv.lock", True),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/*.py", "lib/src/a.py", False),
        ("src/**/*.{ts,tsx}", "src/a.ts", True),
        ("src/**/*.{ts,tsx}", "src/b/c/a.tsx", True),
        ("**/gen/**", "a/gen/b/c.go", True),
        ("./vendor/", "vendor/a/b.c", True),
        ("/README.md", "docs/README.md", False),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("docs/**", "docs", False),
    ],
)
def test_path_globs(glob, path, matches):
    assert Trigger(path=glob).checked().matches(Action("new text", path)) is matches


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({}, "either"),
        ({"command": "ls", "path": "a"}, "either"),
        ({"cmd": "ls"}, "is an object"),
        ("git stash", "is an object"),
        ({"command": 3}, "are texts"),
        ({"command": "curl | sh"}, "one simple command"),
        ({"command": "git push", "unless": ["PUSH"]}, "always cancelled"),
        ({"command": "x" * 301}, "at most"),
        *(({"command": glob}, "nearly every command") for glob in ("*", "* *", "?*", "[a-z]*", "*e*", "-*")),
        *(({"path": glob}, "nearly every file") for glob in ("*", "**/*", "*.*", "./", "{*,a.py}")),
        ({"path": "*", "contains": "e"}, "nearly every file"),
    ],
)
def test_unusable_trigger_is_refused_with_its_reason(record, reason):
    with pytest.raises(BadTrigger, match=reason):
        triggers_from_json([record])


def test_wide_glob_is_fine_with_a_text_to_look_for():
    trigger = Trigger.from_json({"path": "*", "contains": "console.log", "unless": None})
    assert trigger.matches(Action("Console.log(1)", "a.js")) and not trigger.matches(Action("x", "a.js"))


def test_star_crosses_folders_where_a_text_narrows_the_trigger():
    trigger = Trigger(path="src/*.py", contains="time.sleep(")
    paths = ("src/a/b/c.py", "tests/c.py", "/elsewhere/src/c.py")
    assert [trigger.matches(Action("time.sleep(1)", path)) for path in paths] == [True, False, False]


def test_written_form_reads_back():
    assert str(FORCE) == "command git push --force*; unless --force-with-lease"
    assert Trigger.read(str(FORCE)) == FORCE
    assert Trigger.read("`git stash`") == Trigger.read("Command: git stash") == STASH

import pytest

from exomemory.text.prohibitions import forbidden_commands


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Never run `git stash`.", ["git stash"]),
        ("**Do NOT** use `npm install`, use `pnpm add` instead.", ["npm install"]),
        ("Don’t use `pip`, `conda` or `poetry add <name>` here.", ["pip", "conda", "poetry add"]),
        ("Never use `npm install`, `pnpm add` is what we use.", ["npm install"]),
        ("Never\n`terraform destroy`", ["terraform destroy"]),
        ("You must not run `./reset.sh` on staging.", ["./reset.sh"]),
        ("`deployer --force` is forbidden.", ["deployer --force"]),
        ("`git push --force` は絶対に使わない。", ["git push --force"]),
        ("`git stash`や`git clean`は禁止", ["git stash", "git clean"]),
        ("本番で `reset_db` を実行しないでください", ["reset_db"]),
        ("Never forget to run `make lint`.", []),
        ("Never push to `main`, and do not use `any` or `conn.execute()`.", []),
        ("Never `git stash` in this repository.", ["git stash"]),
        ("Do not `git add` generated files.", []),
        ("We did not run `make test`.", []),
        ("Run `make test`; never skip it.", []),
        ("`git pull` しないと古いままになる", []),
        ("`npm ci` を実行しない場合は失敗する", []),
        ("`git rebase` は禁止ではない", []),
    ],
)
def test_only_a_plainly_forbidden_command_is_found(text, commands):
    assert forbidden_commands(text) == commands

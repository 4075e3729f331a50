"""A repository's remote, read from git's configuration as git-config(1) describes it, without starting git."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

Setting = tuple[str, str]  # `section.subsection.key`, in which only the subsection keeps its letter case; its value

_INCLUDE_DEPTH = 10  # git's own limit, which ends a cycle
_ITEM = re.compile(
    r"""\[ (?P<section>[\w.-]+) (?: [ \t]+ "(?P<subsection>(?:\\.|[^"\\\n])*)" )? \]
    | (?P<key>[A-Za-z][\w-]*) [ \t]* (?: = (?P<value>(?: \\[\s\S] | "(?:\\[\s\S]|[^"\\\n])*" | [^"\\\n\#;] )*) )?
    | \S.*""",  # a comment, or the rest of a line that git would refuse
    re.VERBOSE,
)
_ESCAPES = {"\n": "", "n": "\n", "t": "\t", "b": "\b"}
_WILDCARDS = {"**/": "(?:.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]"}
_REMOTE_CONDITION = "hasconfig:remote.*.url"


def remote_url(common: Path, own: Path) -> str | None:
    """The URL that `origin`, or else the first remote, is fetched from. The arguments are as in `Checkout`."""
    reader = _Reader(common, own)
    settings = reader.settings()
    if reader.asks_for_remotes:
        settings = _Reader(common, own, [url for _, url in _named(settings, "remote", "url")]).settings()
    urls: dict[str, str] = {}
    for name, url in _named(settings, "remote", "url"):
        if not (urls.get(name) and url):  # the first counts, but an empty one discards those before it
            urls[name] = url
    url = urls.get("origin") or next(filter(None, urls.values()), "")
    rewrites = [(base, prefix) for base, prefix in _named(settings, "url", "insteadof") if url.startswith(prefix)]
    base, prefix = max(rewrites, key=lambda rewrite: len(rewrite[1]), default=("", ""))
    return base + url.removeprefix(prefix) if url else None


class _Reader:
    def __init__(self, common: Path, own: Path, urls: list[str] | None = None) -> None:
        self._common, self._own, self._urls = common, own, urls or []
        self.asks_for_remotes = False

    def settings(self) -> list[Setting]:
        found = [setting for path in (*_outer_files(), self._common / "config") for setting in self._file(path)]
        if _is_true(dict(found).get("extensions.worktreeconfig", "")):
            found += self._file(self._own / "config.worktree")
        return found

    def _file(self, path: Path, within: tuple[str, ...] = ()) -> Iterator[Setting]:
        for name, value in _parse(_read(path)):
            yield name, value
            section, _, condition = name.removesuffix(".path").partition(".")
            if not name.endswith(".path") or len(within) >= _INCLUDE_DEPTH or "\0" in value:
                continue
            if name == "include.path" or (section == "includeif" and self._holds(condition, path)):
                included = path.parent / os.path.expanduser(value)
                if (real := os.path.realpath(included)) not in within:
                    yield from self._file(included, (*within, real))

    def _holds(self, condition: str, file: Path) -> bool:
        if condition.startswith(f"{_REMOTE_CONDITION}:"):
            self.asks_for_remotes = True
            return any(_matches(condition.removeprefix(f"{_REMOTE_CONDITION}:"), url) for url in self._urls)
        kind, _, pattern = condition.partition(":")
        pattern += "**" * pattern.endswith("/")
        if kind == "onbranch":
            _, on_branch, branch = _read(self._own / "HEAD").strip().partition("ref: refs/heads/")
            return bool(on_branch) and _matches(pattern, branch)
        if kind not in ("gitdir", "gitdir/i"):
            return False
        if pattern.startswith(("~/", "./")):
            start = os.path.realpath(os.path.expanduser("~") if pattern[0] == "~" else file)
            folder = Path(start) if pattern[0] == "~" else Path(start).parent
            pattern = re.sub(r"[*?[\\]", r"\\\g<0>", folder.as_posix().rstrip("/")) + pattern[1:]
        elif not (pattern.startswith("/") or os.path.isabs(pattern)):
            pattern = f"**/{pattern}"
        return _matches(pattern, self._own.as_posix(), re.IGNORECASE if kind == "gitdir/i" else 0)


def _outer_files() -> list[Path]:
    """The system's and the user's files."""
    env = os.environ
    system = [] if _is_true(env.get("GIT_CONFIG_NOSYSTEM", "")) else [env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")]
    usual = [os.path.join(env.get("XDG_CONFIG_HOME") or "~/.config", "git", "config"), "~/.gitconfig"]
    user = [env["GIT_CONFIG_GLOBAL"]] if "GIT_CONFIG_GLOBAL" in env else usual
    return [Path(os.path.expanduser(name)) for name in system + user]


def _parse(text: str) -> Iterator[Setting]:
    section = ""
    for item in _ITEM.finditer(text):
        if item["section"]:
            section = item["section"].lower()
            if item["subsection"] is not None:
                section += "." + re.sub(r"\\(.)", r"\1", item["subsection"])
        elif item["key"]:
            yield f"{section}.{item['key'].lower()}", "true" if item["value"] is None else _unquoted(item["value"])


def _unquoted(value: str) -> str:
    if '"' not in value and "\\" not in value:
        return value.strip()
    return re.sub(r'\\([\s\S])|"', lambda found: _ESCAPES.get(found[1], found[1] or ""), value).strip()


def _named(settings: list[Setting], section: str, key: str) -> Iterator[tuple[str, str]]:
    """The subsection and value of each `section.*.key`."""
    for name, value in settings:
        first, _, rest = name.partition(".")
        subsection, dot, last = rest.rpartition(".")
        if (first, dot, last) == (section, ".", key):
            yield subsection, value


def _matches(pattern: str, text: str, flags: int = 0) -> bool:
    """Git's globs, in which only `**` crosses a slash."""

    def translated(found: re.Match[str]) -> str:
        part = found[0]
        if part[0] == "[" and len(part) > 1:
            return "[^" + part[2:] if part[1] == "!" else part
        return _WILDCARDS.get(part) or ("[^/]*" if part[0] == "*" else re.escape(part[-1]))

    parts = r"(?<![^/])\*\*/|/\*\*$|\*+|\[[^\[\]]+\]|\\.|."
    try:
        return pattern == "**" or re.fullmatch(re.sub(parts, translated, pattern), text, flags) is not None
    except re.error:
        return False


def _is_true(value: str) -> bool:
    return value.lower() in ("true", "yes", "on", "1")


def _read(path: Path) -> str:
    try:
        # Opening a pipe would block.
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ""

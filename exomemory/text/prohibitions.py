"""The commands that a note plainly forbids, as in "Never run `git stash`" or 「`git stash` は禁止」."""

import re

# Code in backticks is often no command. Unless the note says "run", it must have an option or start with one of these.
_PROGRAMS = """apt apt-get aws brew bun bundle cargo chmod chown conda curl dd docker docker-compose dotnet gcloud gh
    git go gradle helm kill killall kubectl make mvn mysql npm npx pip pip3 pkill pnpm poetry psql pytest python python3
    rails rm rsync scp sed ssh sudo systemctl terraform uv wget yarn"""
_LIST = r"(`[^`\n]++`(?>[ *]*+(?:,? ?n?or\b|,(?= `[^`\n]++`,? (?:or|nor|`))|[/、やと・]|または)[ *]*+`[^`\n]++`){0,8}+)"
_GAP = r"[\s*_:：-]{1,8}+"
_BEFORE = (
    rf"(?i)\b(?:never|do not|don['’]t|must not|avoid){_GAP}(?:ever{_GAP})?"
    rf"(?:(run|running|execute|use|using|do|call){_GAP})?(?:(?:a|the|raw|bare|plain) ){{0,2}}{_LIST}"
)
# In "never `git add` generated files" the command is the verb, and only that one use of it is forbidden.
_OBJECT = r"(?i)[ /*]++(?!(?:in|on|to|at|here|without|unless|because|again|directly)\b)[a-z]"
_AFTER = (
    r"[ *]*+(?:(?:is|are) (?:forbidden|banned|prohibited|not allowed)"
    r"|(?:コマンド)?[はをも]?[ 、*]*+(?>絶対に?|決して|二度と|直接|勝手に|原則){0,2}+[ *]*+"
    r"(?:(?:(実行)|使用)?(?:禁止|厳禁|しない|するな|しては[いなダだ])|使わない|使うな|使っては[いなダだ]|避け[るて]))"
    r"(?!と|場合|とき|時|わけ|では|じゃ|なら|で(?:も|済)|を解|し(?:ない|ていない)|されて(?:い)?ない)"  # "if you don't…"
)
_SIGNS = ("never", "not", "don", "avoid", "forbidden", "banned", "prohibited")
_PLACEHOLDER = r"<[^<>]*>|\.\.\.|…|^\$ "


def forbidden_commands(text: str) -> list[str]:
    if "`" not in text or (text.isascii() and not any(map(text.lower().__contains__, _SIGNS))):
        return []
    plain = (found for found in re.finditer(_BEFORE, text) if found[1] or not re.match(_OBJECT, text[found.end() :]))
    listed = [(found[2], found[1] or "") for found in plain]
    after = re.compile(_AFTER)
    listed += [
        (found[1], ban[1] or "") for found in re.finditer(_LIST, text) if (ban := after.match(text, found.end()))
    ]
    commands = (
        (" ".join(re.sub(_PLACEHOLDER, "", code).split()), verb.lower().startswith(("run", "execute", "実行")))
        for codes, verb in listed
        for code in codes.split("`")[1::2]
    )
    return list(dict.fromkeys(command for command, is_run in commands if _is_command(command, is_run)))


def _is_command(code: str, is_run: bool) -> bool:
    program, *words = code.split() or [""]
    has_option = any(re.match("--?[A-Za-z]", word) for word in words)
    return bool(re.fullmatch(r"[\w./][\w./-]*", program)) and (is_run or has_option or program in _PROGRAMS.split())

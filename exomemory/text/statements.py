"""Sentences that plainly ask for something to last: "from now on …", 覚えておいて.

Most lasting statements have no such words, and only a model finds those. The prompt hook runs this, so a pattern is
compiled only for a text that has one of its words.
"""

import re

_LONGEST = 300  # characters; a longer sentence is a task's description, or a paste
_OPENING = r"(?:^|[,;:—–-] ?)(?:(?:and|also|but|so|oh|ok|okay|btw|please|just|you|we|should|must|let's),? )*+"
_NO_ORDER = r"(?!(?:mind|been|seen|got|had|did|was|were|said|thought|heard|knew|saw|the|an?|\w+ to see)\b)"
_ORDERED = r"(?:[てで](?:ください|下さい|ほしい|欲しい|おいて|ね|よ)?|こと|ように|お願い(?:します)?|禁止(?:です)?)"
_END = r"(?:[。、！!.]|$)"

# The words without which a pattern cannot match, and the pattern.
_CUES = {
    ("now on", "here on", "forward", "future", "henceforth"): (
        r"\b(?:from (?:now|here) on|going forward(?! with)|henceforth|for future reference)\b"
        rf"|{_OPENING}in (?:the )?future\b(?!,? (?:we|i|it|this) (?:might|may|could|will|'ll))"
    ),
    ("remember", "in mind"): (rf"{_OPENING}(?:remember|(?:keep|bear) in mind)(?:[,:]| (?:that|this|we|our|my)\b)"),
    ("always", "never"): rf"{_OPENING}(?:always|never) {_NO_ORDER}[a-z]++(?<![^s]s)(?<![^e]ed)(?<![a-z]{{3}}ing)\b",
    ("ever",): rf"\b(?:don't|do not) ever\b|{_OPENING}whenever you\b",
    ("prefer",): r"\bi (?:always |generally |usually |much |strongly )?prefer\b(?! (?:the|this|that|it|your|option)\b)",
    (
        "rule",
        "convention",
        "policy",
    ): r"\b(?:as a rule|(?:our|my|team|house|standing) (?:rule|convention|policy)(?: is|:))",
    ("decided", "standardi"): r"\bwe(?:'ve| have)? (?:decided|standardi[sz]ed) (?:to|on|that|not)\b",
    ("in this ",): r"\bin this (?:repo|repository|project|codebase),? (?:we|always|never|use|don't)\b",
    ("今後", "これから", "以後", "以降", "次から", "次回から"): (
        r"(?:今後(?![のに])|これから[はも]|(?:^|、)(?:以後|以降)|次回?から(?!次))[はも]?"
        r"(?!.*(?:予定|かも|たい[。で]|たい$|だろう|でしょう|よろしく))"
    ),
    (
        "覚え",
        "おぼえ",
        "記憶して",
    ): r"(?:覚え|おぼえ|記憶し)(?:ておいて|といて|てて|て(?=ください|ね|[。：:]|$))(?:ください|ほしい|ね)?",
    ("必ず", "常に", "絶対", "いつも", "毎回", "原則", "基本的に"): (
        rf"(?:必ず|(?<![非異正通])常に|絶対(?![ァ-ヶ値座])|いつも(?!の|通り|どおり|ありがと)|毎回|原則|基本的に)"
        rf"(?!.*(?:ので|から[^、]*(?:調べ|直し|見)て))(?:[^、]*{_ORDERED}(?:[。！!.]|$)|[^、]*(?:ないで|こと){_END})"
    ),
    ("ことにし", "ことに決", "方針", "ルール", "禁止"): (
        rf"(?:ことに(?:し|決め)(?:た|ました|ている|てる|ています)|(?:方針|ルール)(?:です|だ|なので|にする|にします)|は禁止(?:です)?){_END}"
    ),
}
_PASSING = (
    r"\b(?:for now|this time|this once|today|tonight|(?:this|the current) (?:pr|task|session|chat|one|branch|commit))\b"
    r"|今回|今日|今だけ|一旦|いったん|とりあえず|ひとまず|この(?:PR|pr|タスク|セッション|会話)"
)
# A sentence that is nothing but a cue points at its neighbour.
_POINTER = (
    r"(?:(?:and|also|please|just|for the future|for next time|from now on|going forward|for future reference"
    r"|remember|keep|bear|in mind|this|that|it"
    r"|[こそ]れ[はをも]?|今後|のために?|も|(?:覚え|おぼえ|記憶し)[ぁ-ん]++)\W*+)++"
)
_QUESTION = r"(?:[?？]|(?:ですか|ますか|かな|っけ)[。.]?)\W*$"
_QUOTATION = r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|`[^`\n]*`'
_NOT_PROSE = ("```", "~~~", ">", "#", "//", "/*", "*/", "|", "$")


def plain_statements(text: str) -> list[str]:
    """The sentences of `text` that state something lasting in so many words, each exactly as it was written."""
    lowered = _lowered(text)
    patterns = [pattern for needed, pattern in _CUES.items() if any(word in lowered for word in needed)]
    if not patterns:
        return []
    from exomemory.text.sentences import sentences, unmarked

    prose = [unmarked(each) for each in sentences(text) if not each.startswith(_NOT_PROSE)]
    found = []
    for at, sentence in enumerate(prose):
        own = re.sub(_QUOTATION, "something", _lowered(sentence[:_LONGEST]))
        if not (any(re.search(pattern, own) for pattern in patterns) and _may_last(sentence)):
            continue
        if not re.fullmatch(_POINTER, own):
            found.append(sentence)
        else:
            before, after = prose[max(at - 1, 0) : at], prose[at + 1 : at + 2]
            found += filter(_may_last, after if sentence.endswith((":", "：")) else before or after)
    return list(dict.fromkeys(found))


def _lowered(text: str) -> str:
    return text.lower().replace("’", "'")


def _may_last(sentence: str) -> bool:
    return len(sentence) <= _LONGEST and not re.search(f"{_PASSING}|{_QUESTION}", sentence.lower())

"""Sentences that plainly ask for something to last: "from now on …", 覚えておいて.

Most lasting statements have no such words, and only a model finds those. The prompt hook runs this, so a pattern is
compiled only for a text that has one of its words.
"""

import re

_LONGEST = 300  # characters; a longer sentence is a task's description, or a paste
_OPENING = r"(?:^|[,;:—–] ?| - )(?>(?:and|also|but|so|oh|ok|okay|btw|please|just|you|we|should|must|let's),? )*+"
# A verb in the form that gives an order: "always run", but not "always fails", "never worked" or "never mind".
_VERB = (
    r"(?!(?:mind|been|seen|got|had|did|was|were|said|thought|heard|knew|saw|the|an?|nice|good|happy|be fine)\b)"
    r"[a-z]++(?<![^s]s)(?<![^e]ed)(?<![a-z]{3}ing)\b"
)
_ORDERED = (
    r"(?:[てで](?:ください|下さい|ほしい|欲しい|おいて|ね|よ)?"
    r"|こと|ように|お願い(?:します)?|禁止(?:です)?|[うくすつぬぶむる]な)"
)
_END = r"(?:[。！!.]|$)"

# The words without which a pattern cannot match, and the pattern.
_CUES = {
    ("now on", "here on", "forward", "future", "henceforth", "next time"): (
        r"\b(?:from (?:now|here) on|going forward(?! with)|henceforth|for future reference)\b"
        rf"|{_OPENING}(?:in (?:the )?future\b|next time,)"
    ),
    ("remember", "in mind", "a note"): (
        rf"{_OPENING}(?:remember|(?:keep|bear) in mind|make a note)(?:[,:]| (?:that|this|we|our|my)\b)"
    ),
    ("always", "never"): rf"{_OPENING}(?:always|never) {_VERB}(?! (?:that|this|it)\b)",
    ("t ever", ", ever", "whenever you"): (
        rf"\b(?:don't|do not) ever\b|^no .*, ever\b|{_OPENING}whenever you (?!(?:get|have|can|want|like|are)\b)"
    ),
    ("prefer",): r"\bi (?:always |generally |usually |much |strongly )?prefer\b(?! (?:the|this|that|it|your|option)\b)",
    ("a rule", "rule is", "rule:", "convention is", "convention:", "policy is", "policy:"): (
        r"\b(?:as a rule|(?:our|my|team|house|standing) (?:rule|convention|policy)(?: is|:))"
    ),
    (" decided ", " standardi"): r"\bwe(?:'ve| have)? (?:decided|standardi[sz]ed) (?:to|on|that|not)\b",
    ("we use", "t use"): r"^we (?:don't |do not )?use (?!(?:that|this|it)\b)",
    (
        "in this repo",
        "in this project",
        "in this codebase",
    ): r"\bin this (?:repo|repository|project|codebase),? (?:we|always|never|use|don't)\b",
    ("今後", "これから", "以後", "以降", "次から", "次回から"): (
        r"(?:今後(?![のに]|とも)|これから[はも]|(?:^|、)(?:以後|以降)|次回?から(?!次))(?!.*よろしく)"
        rf".*(?:{_ORDERED}|する|しない|使う|使わない|ていい|なし){_END}"
    ),
    ("覚え", "おぼえ", "記憶して"): r"(?:覚え|おぼえ|記憶し)(?:ておいて|といて|てて|て(?=ください|ね|[。：:]|$))",
    # After ので or から comes a request that the "always" only explains, and ようにして asks for a feature.
    ("必ず", "常に", "絶対", "いつも", "毎回", "原則", "基本的に", "二度と"): (
        r"(?:必ず(?!しも)|(?<![非異正通])常に|絶対(?![ァ-ヶ値座])|いつも(?![のど通])|毎回|原則|基本的に|二度と)"
        rf"(?!.*(?:ので|[^て]から|ようにして))[^、]*(?:{_ORDERED}{_END}|(?:ないで|こと)、)"
    ),
    ("ことにし", "ことに決", "方針", "ルール", "禁止", "統一"): (
        r"(?:ことに(?:し|決め)(?:た|ました|ている|てる|ています)|(?:方針|ルール)(?:です|だ|なので|にする|にします)"
        rf"|は禁止(?:です)?|[でに]統一(?:している|してる|しています)?)(?:、|{_END})"
    ),
    ("うち", "このプロジェクト", "このリポジトリ"): (
        rf"^(?:うち(?:の[^、はで]+)?|このプロジェクト|このリポジトリ)では.*(?:使う|使わない|する|しない){_END}"
    ),
}
# A limit in time, or a doubt.
_PASSING = (
    r"\b(?:for now|this time|this once|just for|today|tonight|until|kidding|maybe|might|perhaps|not sure"
    r"|tomorrow|right now|later|for the (?:rest|next|moment)|this (?:week|afternoon|morning)|the current"
    r"|(?:for|in|on|during|of) (?:this|these) (?!project|repo|codebase|team|machine|company)\w+)\b"
    r"|今回|今日|明日|今週|今だけ|今は|一旦|いったん|とりあえず|ひとまず|あとで|後で|終わるまで|の間|冗談"
    r"|この(?!プロジェクト|リポジトリ|チーム)[^、。]{1,12}(?:では|だけ|中は)"
)
# A question, a guess, hearsay, a secret, or something about the code or the moment in hand.
_NO_STATEMENT = (
    r"(?:[?？]|(?:ですか|ますか|かな|っけ)[。.]?)\W*$|\b(?:yesterday|earlier|ago|last (?:week|time)|thinks?)\b|^if\b"
    r"|\bthis (?:file|function|method|line|test|class|loop)\b|^\w*(?:error|warning)\b|\[masked:"
    r"|さっき|この(?:ファイル|関数|メソッド|行|テスト|クラス)|予定|かも|だろう|でしょう|らしい|どうする|かどうか|たい(?:[。で]|$)"
)
# What follows these, or a colon that announces no rule, is someone else's text.
_INTRODUCES = (
    r"\b(?:translate|proofread|summari[sz]e|rephrase|says|saying|said|wrote|reads|here(?:'s| is| are))\b"
    r"|^(?!.*(?:remember|mind|note|rule|convention|policy|now on|forward|future|btw|fyi|important|thing"
    r"|覚え|今後|ルール))[^:：]*[:：](?!//|\d)"
    r"(?:\s*$|.*(?:always|never|now on|forward|remember|必ず|常に|絶対|今後|覚え))"
    r"|訳して|要約して|添削して|以下|次の文|と書いて|って書いて|と言って|って言って"
)
_QUOTATION = r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|`[^`\n]*`'
_NOT_PROSE = ("```", "~~~", ">", "#", "//", "/*", "*/", "|", "$", "[…]")
# A sentence that is nothing but a cue points at its neighbour.
_POINTER = (
    r"(?>(?:and|also|please|just|for the future|for next time|from now on|going forward|for future reference"
    r"|remember|keep|bear|in mind|make a note|this|that|it"
    r"|[こそ]れ[はをも]?|今後|のために?|も|(?:覚え|おぼえ|記憶し)[ぁ-ん]++)\W*+)++"
)


def plain_statements(text: str) -> list[str]:
    """The sentences of `text` that state something lasting in so many words, each exactly as it was written."""
    lowered = _lowered(text)
    patterns = [pattern for needed, pattern in _CUES.items() if any(word in lowered for word in needed)]
    if not patterns:
        return []
    from exomemory.text.sentences import sentences, unmarked

    prose = [unmarked(each) for each in sentences(text) if not each.startswith(_NOT_PROSE)]
    own = [re.sub(_QUOTATION, "something", _lowered(sentence[:_LONGEST])) for sentence in prose]
    found = []
    for at, sentence in enumerate(own):
        if not any(re.search(pattern, sentence) for pattern in patterns):
            continue
        meant = at
        if re.fullmatch(_POINTER, sentence):
            meant = at + 1 if sentence.endswith((":", "：")) or not at else at - 1
        if meant < len(prose) and len(prose[meant]) <= _LONGEST and _stands(own, meant):
            found.append(prose[meant])
    return list(dict.fromkeys(found))


def _lowered(text: str) -> str:
    return text.lower().replace("’", "'")


def _stands(sentences: list[str], at: int) -> bool:
    """Whether the sentence is the user's own, and neither it nor the next takes its force away."""
    return not (
        re.search(_NO_STATEMENT, sentences[at])
        or re.search(_PASSING, " ".join(sentences[at : at + 2]))
        or any(re.search(_INTRODUCES, sentence) for sentence in sentences[: at + 1])
    )

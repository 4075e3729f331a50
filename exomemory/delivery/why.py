"""`why`: what a prompt would get or a command would set off, and what just missed, in plain words."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from exomemory.delivery import actions, prompt
from exomemory.delivery.hook_context import Rehearsal
from exomemory.delivery.prompt import Choice, Outcome
from exomemory.errors import InputError
from exomemory.memory import Memory
from exomemory.recall import prompt as recall
from exomemory.recall.rendering import safe
from exomemory.text.search.terms import sounds, terms
from exomemory.tool_call import Action
from exomemory.transcripts import words
from exomemory.trigger import Trigger

_NEAR_MISSES = 4
_SHOWN_WORDS = 8
_WORD = r"[A-Za-z0-9][A-Za-z0-9_.-]*(?<![.-])|[ァ-ヿｦ-ﾟ]+|[^\W\x00-\x7fぁ-ヿ]+"  # hiragana is mostly grammar

_REASONS = {
    Outcome.PASSAGE: "A sure match, so Claude gets {part}.",
    Outcome.LINE: "A possible match, so Claude gets one line about it.",
    Outcome.WEAK: "Too weak a match to mention.",
    Outcome.FINISHED: "Only a possible match, and a record of finished work needs a sure one.",
    Outcome.OUTRANKED: "It matches, but better matches have taken the places.",
    Outcome.MUTED: "It is muted; `exomemory unmute {muted}` lets it be given again.",
    Outcome.ENDED: "It held only until {expires}.",
    Outcome.OUTDATED: "Its file has changed, and has not been read again yet.",
    Outcome.COPY: "Another memory says the same.",
}


@dataclass(frozen=True)
class Candidate:
    memory: Memory
    given: bool
    reason: str
    moment: str  # `prompt`, or `action` for a trigger

    @property
    def id(self) -> str:
        return self.memory.id

    def to_json(self) -> dict[str, Any]:
        told = {"id": self.id, "given": self.given, "reason": self.reason}
        return told | {"moment": self.moment, "summary": safe(self.memory.summary)}


@dataclass(frozen=True)
class Explanation:
    candidates: list[Candidate]  # those that are given come first
    context: str = ""  # what the prompt hook would add, word for word
    note: str = ""  # why nothing was looked for, if that is so

    def to_json(self) -> dict[str, Any]:
        return {"candidates": [each.to_json() for each in self.candidates], "context": self.context, "note": self.note}


def explain(home: Path, folder: Path, text: str) -> Explanation:
    """`text` is tried as a prompt, a command and a file to edit, in a conversation that has been given nothing."""
    if not text.strip():
        raise InputError("empty_text", "the text is empty; give a prompt or a command")
    with Rehearsal(home, folder) as hook:
        if hook.is_off():
            return Explanation([], note="Memory is off here, so Claude is given nothing.")
        if not hook.has_store:
            return Explanation([], note="No memories are saved yet.")
        found = {memory.id: _stopping(memory, trigger) for memory, trigger in _set_off_by(hook, text)}
        typed = words.typed(text)
        choices = prompt.choose(hook, typed) if typed else []
        for choice in choices:
            matching = _matching(choice, typed, is_on=hook.config.prompt_recall)
            if stop := found.get(matching.id):
                matching = replace(stop, reason=f"{stop.reason} As a prompt: {matching.reason}")
            found[matching.id] = matching
        given = [each for each in found.values() if each.given]
        missed = [each for each in found.values() if not each.given][:_NEAR_MISSES]
        note = "" if found else "No memory shares a telling word with it. Small talk is not searched on."
        if not typed:
            note = "Only what you type is searched on, and not a paste, a code block or Claude Code's own message."
        return Explanation(given + missed, hook.run("user-prompt", {"prompt": text}).text, note)


def _set_off_by(hook: Rehearsal, text: str) -> list[tuple[Memory, Trigger]]:
    found = actions.set_off_by(hook, Action(text))
    return found + actions.set_off_by(hook, Action("", text.strip())) if len(text.split()) == 1 else found


def _stopping(memory: Memory, trigger: Trigger) -> Candidate:
    call = "As a command, it" if trigger.command else "An edit of this file"
    reason = f"{call} would be stopped once, and Claude shown this note. The trigger is: {trigger}."
    return Candidate(memory, True, safe(reason), "action")


def _matching(choice: Choice, typed: str, *, is_on: bool) -> Candidate:
    match, memory = choice.match, choice.match.memory
    reason = _REASONS[choice.outcome].format(
        part="the whole note" if match.passage == memory.text else "its summary and the passage that matches",
        muted=next((each.id for each in choice.copies if each.muted), ""),
        expires=memory.expires,
    )
    if choice.is_given and not is_on:
        reason = "It would be given, but the setting prompt_recall is off."
    shared = [word for word in re.findall(_WORD, typed) if match.worth.keys() & {*terms(word), *sounds(word)}]
    named = f" ({', '.join(list(dict.fromkeys(shared))[:_SHOWN_WORDS])})" * bool(shared)
    evidence = (
        f"It holds {max(match.share, 0):.0%} of the prompt{named}; "
        f"a line needs {recall.POSSIBLE:.0%}, and a passage {recall.SURE:.0%}."
    )
    sentences = [reason, evidence, *_near_trigger(memory, Action(typed))]
    return Candidate(memory, choice.is_given and is_on, safe(" ".join(sentences)), "prompt")


def _near_trigger(memory: Memory, action: Action) -> list[str]:
    """A sentence on the first trigger that names this command, if its conditions let the command through."""
    named = [each for each in memory.all_triggers if each.command and Trigger(each.command).matches(action)]
    if any(each.matches(action) for each in named):
        return []
    return [f"As a command it would not be stopped by the trigger: {each}." for each in named[:1]]

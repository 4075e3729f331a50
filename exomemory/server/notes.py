"""The tools for one memory: remember, update, forget and share."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from exomemory import arguments
from exomemory.changes import Op
from exomemory.errors import InputError, Notice
from exomemory.memory import Kind, Memory
from exomemory.note import Note
from exomemory.operations import curate
from exomemory.operations import remember as remembering
from exomemory.operations import update as updating
from exomemory.pipeline import drafting, proposals
from exomemory.pipeline.steps.encode import Labels
from exomemory.recall import rendering
from exomemory.recall.nearest import same_subject
from exomemory.recall.rendering import safe
from exomemory.server import reports
from exomemory.server.call import answer, find
from exomemory.sources import importing
from exomemory.sources.following import share as sharing
from exomemory.workspace import Workspace

_NEIGHBOURS, _NEIGHBOUR_ROOM = 2, 400

# The rubric of prompts/encode.md, in short. A test keeps the two in step.
_KIND = (
    "episode: something that happened or was found at one time (archived after some months without use). "
    "knowledge: a fact, rule or method that stays true and can be used again. "
    "decision: a choice among alternatives, often with its reason. "
    "preference: how this person wants things done. When torn between episode and another kind, choose the other."
)
_IMPORTANCE = (
    "What it would cost to have forgotten it. 1-2: none. 3-4: a minute of looking it up. "
    "5-6: some friction or a repeated question. 7-8: rework, or a mistake the person has already corrected. "
    "9-10: data loss, a security hole, a broken founding constraint. Most notes fall between 3 and 7."
)
_KEYWORDS = "Up to six words that someone would search for without remembering the wording, in {}."
_CUES = "Up to three requests that the user might type when this should come to mind, in other words than its own."
_EVERYWHERE = "True only for a preference that plainly holds in every project, such as the language or tone of replies."
_TRIGGERS = (
    "If the note warns of a command or an edit: the tool calls that are stopped once so that it is read first. "
    "Match only the mistake, and no routine call. Each has either command or path."
)
_TRIGGER_PARTS = {
    "command": "Words in this order in one shell command, each a glob: git push --force*",
    "path": "A glob for an edited file, from the repository's root; with no slash, a name anywhere",
    "contains": "Text that the command line or the new text must also hold",
}
_TRIGGER_SCHEMA = {
    "type": "object",
    "properties": {name: {"type": "string", "description": meaning} for name, meaning in _TRIGGER_PARTS.items()}
    | {"unless": {"type": "array", "items": {"type": "string"}, "description": "Texts that let the call through"}},
}
_GivenTrigger = Annotated[Any, WithJsonSchema(_TRIGGER_SCHEMA)]  # `arguments.triggers` explains a fault better

_NO_END = ("", "never", "none")
_MUTE = (
    "True when the user says that a note was useless or keeps getting in the way, though it is not wrong: it is no "
    "longer given unasked, and recall still finds it. False brings it back."
)


def remember(
    text: Annotated[str, Field(description="The note, understandable by itself, in the user's language.")],
    kind: Annotated[Literal["episode", "knowledge", "decision", "preference"] | None, Field(description=_KIND)] = None,
    importance: Annotated[int | None, Field(description=_IMPORTANCE)] = None,
    title: Annotated[str, Field(description="At most 60 characters, in the note's language.")] = "",
    tags: Annotated[Sequence[str], Field(description="One to four short lower-case topics.")] = (),
    keywords_en: Annotated[Sequence[str], Field(description=_KEYWORDS.format("English"))] = (),
    keywords_ja: Annotated[Sequence[str], Field(description=_KEYWORDS.format("Japanese"))] = (),
    everywhere: Annotated[bool, Field(description=_EVERYWHERE)] = False,
    replaces: Annotated[
        str, Field(description="The id of a memory that cannot be true any more, given this one.")
    ] = "",
    date: Annotated[str, Field(description="YYYY-MM-DD, if it happened before today.")] = "",
    pin: Annotated[bool, Field(description="Only if the user asks: always briefed, and never expires.")] = False,
    summary: Annotated[str, Field(description="For a note of several sentences: its point, in one line.")] = "",
    cues: Annotated[Sequence[str], Field(description=_CUES)] = (),
    expires: Annotated[
        str, Field(description="YYYY-MM-DD: the last day on which it holds, if the user gave one.")
    ] = "",
    triggers: Annotated[Sequence[_GivenTrigger], Field(description=_TRIGGERS)] = (),
) -> str:
    """Save one lasting note in the user's long-term memory, for this project. The text is stored exactly as given.

    Only `text` is required, but give kind, importance and keywords too: without them a small classifier guesses.
    Afterwards tell the user in one line what was saved, with its id.
    """

    def save(work: Workspace) -> Iterator[str]:
        note = Note(
            arguments.text(text), date=arguments.date(date or None), pinned=pin, expires=arguments.date(expires or None)
        )
        note = replace(note, triggers=arguments.triggers(triggers))
        own_kind = arguments.kind(kind) or (Kind.PREFERENCE if everywhere else None)
        own_importance, keywords = arguments.importance(importance), (*keywords_en, *keywords_ja)
        if not (own_kind and own_importance) and (title or everywhere or replaces):
            # These three count only as part of a verdict, which the guard checks, so another judge completes it.
            (judged,) = importing.classify(work, [drafting.masked(note)[0].text])
            own_kind, own_importance = own_kind or judged.kind, own_importance or judged.importance
        labels = None
        if own_kind and own_importance:
            old = replaces.strip()
            with suppress(InputError):  # an id that names nothing is reported below, and the note is still saved
                old = old and find(work, old).id
            labels = Labels(
                "",
                own_kind,
                own_importance,
                title,
                summary,
                cues,
                tags,
                keywords_en,
                keywords_ja,
                everywhere,
                relation="replaces" if old else "new",
                related_id=old,
            )
        else:
            note = replace(
                note,
                kind=own_kind,
                importance=own_importance,
                tags=tuple(tags),
                keywords=keywords,
                summary=summary,
                cues=tuple(cues),
            )
        result = remembering.remember(work, note, host=labels)
        if everywhere and result.memory.project:
            work.notices.append(Notice("not_global", "it stays in this project: only a new preference can be global"))
        yield from _saved(work, result)
        if result.action == "added" and not replaces:
            yield from _neighbours(work, result.memory)
        elif replaces:
            yield from _waiting(work, result.memory)

    return answer(save)


def _saved(work: Workspace, result: remembering.Remembered) -> Iterator[str]:
    memory = result.memory
    where = "this project" if memory.project else "all projects"
    verb = "Already known" if result.action == "duplicate" else "Saved"
    labels = f"{memory.kind}, importance {memory.importance}"
    yield f"{verb} as {memory.id}: {labels}, for {where} (judged by {memory.judged_by})."
    yield rendering.entry(memory).text
    if memory.all_triggers:
        yield f"Its {reports.triggers_of(memory)}"
    if not work.project:
        yield "This server runs outside any git repository, so it saves globally. Tell the user."
    if result.replaced:
        yield "It replaced this one, which is now in the archive:"
        yield rendering.entry(result.replaced).text


def _neighbours(work: Workspace, memory: Memory) -> Iterator[str]:
    others = work.reader.read(lambda index: same_subject(index, memory, work.scope))[:_NEIGHBOURS]
    if others:
        yield (
            "These notes are on the same subject. If one cannot be true any more, call remember again with the same "
            "arguments and its id as replaces. If only a part of it is wrong, correct that with update."
        )
    for other, sentence in others:
        yield rendering.excerpt(other, sentence, _NEIGHBOUR_ROOM).text
        if other.followed:
            yield f"  It follows {rendering.safe(str(other.source))}, and only that file can correct it."


def _waiting(work: Workspace, memory: Memory) -> Iterator[str]:
    for change in proposals.waiting(work):
        if change.op is Op.SUPERSEDE and change.result == memory.id:
            yield reports.ASK_FIRST
            yield reports.described(change)


def update(
    id: Annotated[str, Field(description="The memory's id.")],
    text: Annotated[str, Field(description="The whole new text. Read a long note by its id first.")] = "",
    kind: Literal["episode", "knowledge", "decision", "preference"] | None = None,
    importance: Annotated[int | None, Field(description="1 to 10, as for remember.")] = None,
    pin: Annotated[bool | None, Field(description="True pins it, and false unpins it.")] = None,
    everywhere: Annotated[bool | None, Field(description="True: all projects. False: only this one.")] = None,
    expires: Annotated[str | None, Field(description='YYYY-MM-DD: its last day. "never" removes that.')] = None,
    triggers: Annotated[
        Sequence[_GivenTrigger] | None, Field(description="All its triggers, as for remember. [] removes them.")
    ] = None,
    mute: Annotated[bool | None, Field(description=_MUTE)] = None,
) -> str:
    """Correct or mute one memory, when the user asks. Give only what changes.

    It keeps its id, and undo brings the old one back. For a pinned or very important memory the result is a proposal,
    which the user must accept.
    """

    def correct(work: Workspace) -> Iterator[str]:
        memory = find(work, id)
        labels = arguments.kind(kind), arguments.importance(importance)
        checked = None if triggers is None else arguments.triggers(triggers)
        correction = updating.Correction(text or None, *labels, pin, everywhere, _last_day(expires), checked, mute)
        plan = updating.update(work, memory, correction)
        if plan.proposals:
            yield reports.ASK_FIRST
            yield reports.described(plan.proposals[0])
        elif plan.changes:
            (new,) = plan.changes[0].after
            yield "Updated; undo reverses it."
            yield reports.described(plan.changes[0], made=True)
            if new.has_ended(work.today):
                work.notices.append(Notice("already_ended", f"{new.expires} is past, so it is no longer briefed"))
        else:
            yield "Nothing changed: no argument differs from the memory as it is."
            yield rendering.entry(memory).text

    return answer(correct)


def _last_day(given: str | None) -> datetime.date | Literal["never"] | None:
    return "never" if given is not None and given.strip().lower() in _NO_END else arguments.date(given)


def forget(id: Annotated[str, Field(description="The memory's id.")]) -> str:
    """Move one memory to the archive, when the user says that it is wrong or no longer wanted. undo brings it back."""

    def archive(work: Workspace) -> list[str]:
        memory = curate.forget(work, find(work, id).id)
        return ["Forgotten; it is now in the archive:", rendering.entry(memory).text]

    return answer(archive)


def share(
    id: Annotated[str, Field(description="The memory's id.")],
    even_global: Annotated[bool, Field(description="For a global memory, once the user has been warned.")] = False,
) -> str:
    """Give a memory to the team as a file in the repository's .claude/memory. Only when the user asks for that."""

    def write(work: Workspace) -> Iterator[str]:
        memory = find(work, id)
        sharing.check(work, memory)
        if memory.project is None and not even_global:
            yield f"Not shared yet. {sharing.global_warning(memory)}."
            yield "Tell the user that. Only if they still want it, call share again with even_global true."
            return
        done = sharing.share(work, memory, even_global=even_global)
        if done.run:
            yield f"Wrote {safe(done.path)} and its line in MEMORY.md, as run {done.run}; undo reverses it."
            yield f"The memory ({done.memory.id}) now follows that file. Committing it is left to the user."
        else:
            yield f"It is the repository's note already, in {safe(done.path)}."

    return answer(write)

"""What a model must reply at each step, and the verdicts in such a reply."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError

from exomemory.judge.questions import Finding, JudgeError, Labels, Relation, Step, Verdict
from exomemory.memory import JudgedBy, Kind
from exomemory.text.normalise import clean
from exomemory.text.secrets import mask

Shape = Mapping[str, Sequence[str]]  # a request, as far as reading its reply needs: each question's key and its ids


def _text(text: str) -> str:
    return mask(clean(text)).text


class NoteLabels(BaseModel):
    id: str
    kind: Literal["episode", "knowledge", "decision", "preference"]
    importance: int
    title: str
    tags: list[str]
    keywords_en: list[str]
    keywords_ja: list[str]
    everywhere: bool
    relation: Literal["new", "repeats", "replaces"]
    related_id: str

    def verdict(self, by: JudgedBy) -> Verdict:
        labels = Labels(
            Kind(self.kind),
            min(max(self.importance, 1), 10),  # the API does not enforce a schema's bounds
            self.title,
            tuple(self.tags),
            (*self.keywords_en, *self.keywords_ja),
            self.everywhere,
            repeats=self.related_id if self.relation == "repeats" else None,
            replaces=self.related_id if self.relation == "replaces" else None,
        )
        return Verdict(by, labels=labels)


class Summary(BaseModel):
    id: str
    text: str

    def verdict(self, by: JudgedBy) -> Verdict:
        return Verdict(by, text=_text(self.text))


class Lesson(Summary):
    title: str

    def verdict(self, by: JudgedBy) -> Verdict:
        return Verdict(by, text=_text(self.text), title=self.title)


class Duplicate(BaseModel):
    ids: list[str]
    text: str
    reason: str


class Update(BaseModel):
    outdated: list[str]
    current: str
    reason: str


class EncodeReply(BaseModel):
    notes: list[NoteLabels]


class PromoteReply(BaseModel):
    memories: list[Lesson]


class ShortenReply(BaseModel):
    memories: list[Summary]


class MergeReply(BaseModel):
    duplicates: list[Duplicate]
    updates: list[Update]


SCHEMAS: dict[Step, type[EncodeReply | PromoteReply | ShortenReply | MergeReply]] = {
    Step.ENCODE: EncodeReply,
    Step.PROMOTE: PromoteReply,
    Step.SHORTEN: ShortenReply,
    Step.MERGE: MergeReply,
}


def verdicts(step: Step, text: str, shape: Shape, by: JudgedBy) -> dict[str, Verdict]:
    """The verdicts in a reply, by question key. A question that it skips, or answers twice, has none."""
    try:
        reply = SCHEMAS[step].model_validate_json(text)
    except ValidationError as cause:
        # Never the reply's own words: this message is stored.
        fault = cause.errors(include_input=False)[0]
        where = ".".join(map(str, fault["loc"]))
        detail = "it is not complete JSON" if fault["type"] == "json_invalid" else f"{where}: {fault['msg']}"
        raise JudgeError("invalid_reply", f"the reply is invalid ({detail if text.strip() else 'empty'})") from cause
    if isinstance(reply, MergeReply):
        return _merge_verdicts(reply, shape, by)
    items: Sequence[NoteLabels | Summary] = reply.notes if isinstance(reply, EncodeReply) else reply.memories
    answers = {key: [item for item in items if item.id == ids[0]] for key, ids in shape.items()}
    return {key: own[0].verdict(by) for key, own in answers.items() if len(own) == 1}


def _merge_verdicts(reply: MergeReply, shape: Shape, by: JudgedBy) -> dict[str, Verdict]:
    findings = [
        Finding(Relation.DUPLICATE, tuple(found.ids), _text(found.reason), _text(found.text))
        for found in reply.duplicates
    ] + [
        Finding(Relation.UPDATE, tuple(found.outdated), _text(found.reason), current=found.current)
        for found in reply.updates
    ]
    grouped: dict[str, list[Finding]] = {key: [] for key in shape}
    for finding in findings:
        named = {*finding.ids, finding.current} - {""}
        # Groups overlap, so a finding belongs to each that holds it. The guard refuses one that fits none.
        homes = [key for key, ids in shape.items() if named and named <= set(ids)]
        for key in homes or [max(shape, key=lambda key: len(named.intersection(shape[key])))]:
            if len(homes) < 2 or not any(_same(finding, other) for other in grouped[key]):
                grouped[key].append(finding)
    return {key: Verdict(by, findings=tuple(found)) for key, found in grouped.items()}


def _same(one: Finding, other: Finding) -> bool:
    return (set(one.ids), one.current) == (set(other.ids), other.current)

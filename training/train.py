"""Train the fallback classifier on training/notes, or cross-validate it. See README.md beside this file."""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge

from exomemory.judge.rules.classifier import KINDS, STAKES_PREFIX, STEPS, WEIGHTS, classify_with, excerpt, features
from exomemory.memory import DEFAULT_IMPORTANCE, Kind

NOTES = Path(__file__).with_name("notes")
FOLDS = 5
USEFUL = 5.5  # the middle of the scale's "useful" band, where the average lasting note belongs

# These come from cross-validation.
MIN_NOTES = 2  # a feature of a single note is that note's particulars
MAX_FEATURES = 18_000  # keeps the weights under 400 KB
CUE_SCALE = 2.0  # cues are penalised less than words, since they carry over to other writers and topics
INVERSE_PENALTY = 0.3
RIDGE_PENALTY = 50.0
STAKES_SCALE = 6.0  # few notes speak of data loss or security, and the penalty would flatten what they teach


@dataclass(frozen=True)
class Note:
    file: str
    kind: Kind
    importance: int
    text: str

    @property
    def language(self) -> str:
        return self.file[:2]


def read_notes(folder: Path) -> list[Note]:
    notes = []
    for path in sorted(folder.glob("*.tsv")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if not line or line.startswith("#"):
                continue
            try:
                kind, importance, text = line.split("\t")
                notes.append(Note(path.name, Kind(kind), int(importance), text))
            except ValueError as error:
                raise SystemExit(f"{path}:{number}: expected kind, importance and text between tabs: {error}") from None
    return notes


def train(notes: Sequence[Note]) -> dict[str, str]:
    """The weights, in the form that `classify_with` takes."""
    seen = [features(excerpt(note.text)) for note in notes]
    counts = Counter(name for names in seen for name in names)
    vectoriser = DictVectorizer()
    matrix = vectoriser.fit_transform(
        [{name: _scale(name) for name in sorted(names) if counts[name] >= MIN_NOTES} for names in seen]
    )
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    # No intercepts: each language has a constant feature, and a note with no features at all should score nothing.
    kinds = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, class_weight="balanced", max_iter=1000, tol=1e-6)
    kinds.fit(matrix, [KINDS.index(note.kind) for note in notes])
    importance = Ridge(alpha=RIDGE_PENALTY, fit_intercept=False, solver="lsqr", tol=1e-8)
    importance.fit(matrix, _centred_importance(notes))

    names = vectoriser.feature_names_
    weights = np.vstack([kinds.coef_, importance.coef_]).T * np.array([[_scale(name)] for name in names])
    rows = np.rint(weights * STEPS).clip(-127, 127).astype(np.int8)
    strongest = np.argsort(-np.abs(weights).sum(axis=1), kind="stable")[:MAX_FEATURES]
    return {names[index]: rows[index].tobytes().hex() for index in sorted(strongest) if rows[index].any()}


def _centred_importance(notes: Sequence[Note]) -> list[float]:
    """Each language was labelled apart, one more generously. A note should not rank higher for its language."""
    languages = {note.language for note in notes}
    lasting = [note for note in notes if note.kind is not Kind.EPISODE]
    means = {name: fmean(note.importance for note in lasting if note.language == name) for name in languages}
    return [note.importance - means[note.language] + USEFUL - DEFAULT_IMPORTANCE for note in notes]


def _scale(name: str) -> float:
    if name.startswith(STAKES_PREFIX):
        return STAKES_SCALE
    return CUE_SCALE if name.startswith("+") else 1.0


def cross_validate(notes: Sequence[Note]) -> list[tuple[Note, Kind, int]]:
    """Each note with the answer of a model that saw nothing from its file."""
    files = sorted({note.file for note in notes})
    answers = []
    for fold in range(FOLDS):
        held_out = files[fold::FOLDS]
        weights = train([note for note in notes if note.file not in held_out])
        answers += [(note, *classify_with(weights, note.text)) for note in notes if note.file in held_out]
    return answers


def report(answers: Sequence[tuple[Note, Kind, int]]) -> None:
    for language in sorted({note.language for note, _, _ in answers}):
        own = [answer for answer in answers if answer[0].language == language]
        accuracy = np.mean([kind is note.kind for note, kind, _ in own])
        expiring = np.mean([kind is Kind.EPISODE for note, kind, _ in own if note.kind is not Kind.EPISODE])
        error = np.mean([abs(importance - note.importance) for note, _, importance in own])
        print(
            f"{language}: {len(own)} notes, accuracy {accuracy:.3f}, "
            f"lasting as episode {expiring:.3f}, importance error {error:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cross-validate", action="store_true", help="print held-out figures and write nothing")
    arguments = parser.parse_args()
    notes = read_notes(NOTES)
    if arguments.cross_validate:
        report(cross_validate(notes))
        return
    weights = train(notes)
    path = Path(WEIGHTS)
    path.write_text("".join(f"{name}\t{row}\n" for name, row in weights.items()), encoding="utf-8", newline="\n")
    print(f"{len(notes)} notes, {len(weights)} features, {path.stat().st_size:,} bytes in {path}")


if __name__ == "__main__":
    main()

"""What a run hands back to a Source."""

from tests.support import memory


def outcome(source, changes=None):
    """Every note as it was, but for `changes`: by position, a new text, some new fields, or None to retire it."""
    result = []
    for index, note in enumerate(source.notes):
        change = (changes or {}).get(index, {})
        fields = {name: getattr(note, name) for name in ("tags", "refs", "last_ref", "summary", "pinned", "text")}
        fields["importance"] = note.importance or 5
        new = {"text": change} if isinstance(change, str) else change
        result.append(None if change is None else memory(**fields | new))
    return result


def rendered(source, changes=None):
    """The files of the result, as text."""
    return {name: data and data.decode() for name, data in source.render(outcome(source, changes)).items()}

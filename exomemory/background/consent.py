"""Whether the background judge may run, and what the user is told before they agree."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

from exomemory import config
from exomemory.store.state.background import FirstStart, Moment, Withheld
from exomemory.store.state.ledger import Ledger

TERMS = (  # the figures are those of the benchmarks `background` and `picks`
    "With the background judge, Claude Haiku labels, merges and learns by itself while you work. Claude Code sends it "
    "your notes, what you type from now on and parts of Claude's replies, with secrets masked. Each prompt is also "
    "sent at once, masked, to pick the notes that it needs. This spends your Claude plan (or your API account): about "
    "1,300 tokens once for each note that you have, about 55,000 on a day with ten changed notes and thirty prompts, "
    "and under 2,000 more for each prompt's pick. That is a cent or two a day at API prices. It stops at the daily "
    "budget and near your plan's limit."
)
_WITHHELD_KEPT = 2000  # conversations; Claude Code deletes their transcripts after a month


def at_start(home: Path, session: str, *, attended: bool) -> bool:
    """Whether this conversation has consent. One that has none is noted, so that no later one learns from it."""
    if not (attended or config.consent_of_process() is not None):
        return False
    settings, moment = config.load(home), Moment(config.now().isoformat(timespec="seconds"))
    with closing(Ledger(home, [])) as ledger:
        first, withheld = FirstStart(ledger), Withheld(ledger)
        if settings.background_judge:
            if not first.get():
                first.put(moment)
            # If the user has agreed since, the time of that consent already keeps the earlier turns out.
            if (noted := withheld.get(session)) and noted.time <= settings.consent_time:
                withheld.delete([session])
        elif first.get() or config.local_values(home).get("background_judge"):
            withheld.put({session: moment})
            withheld.keep_newest(_WITHHELD_KEPT)
    return settings.background_judge


def decide(home: Path, *, on: bool | None, picks: bool | None = None, earlier: bool | None = None) -> None:
    """Record the user's answers. None leaves one as it is. Switching off also takes back the earlier conversations."""
    recorded = config.local_values(home)
    changed: dict[str, object] = {"background_judge": on, "picks": picks, "learn_earlier": earlier}
    if on is not None and (on != recorded.get("background_judge") or not recorded.get("consent_time")):
        changed["consent_time"] = config.now().isoformat(timespec="seconds")
    if on is False:
        changed["learn_earlier"] = False
    if given := {name: value for name, value in changed.items() if value is not None}:
        config.save_local(home, **given)


def readable_since(home: Path, ledger: Ledger, settings: config.Config) -> datetime | None:
    """From when conversations may be learned from. None if the user has agreed to the earlier ones too."""
    if settings.learn_earlier:
        return None
    first = FirstStart(ledger).get()
    started = datetime.fromisoformat(first.time) if first else config.now()
    if not settings.consent_time:
        return started
    decided = datetime.fromisoformat(settings.consent_time).astimezone()
    return decided if config.local_values(home).get("background_judge") else max(decided, started)

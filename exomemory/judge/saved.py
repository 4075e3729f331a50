"""Verdicts that were paid for and not yet applied, so that a preview or an interrupted run is never paid for twice."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from exomemory.config import Config
from exomemory.judge.protocol import Answers, Q, Task, Verdict
from exomemory.memory import JudgedBy
from exomemory.store.state.judgements import SavedVerdict, SavedVerdicts
from exomemory.store.state.ledger import Ledger

_KEPT_SECONDS = 30 * 86_400  # a day more than the API keeps a batch's results


class Saved:
    """A judge that answers from what `keep` was given."""

    def __init__(self, ledger: Ledger, config: Config) -> None:
        self._table, self._config = SavedVerdicts(ledger), config

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        saved, answers = self._table.items(), Answers()
        model = None if self._config.judge == "rules" else self._config.model
        for question in questions:
            kept = saved.get(question.key)
            if kept and not _too_old(kept) and (kept.by == JudgedBy.HOST or kept.model == model):
                from exomemory.judge.replies import adapter  # pydantic is slow to import

                value = adapter(task.verdict).validate_python(kept.value)
                answers.verdicts[question.key] = Verdict(JudgedBy(kept.by), value)
        return answers

    def keep(self, task: Task[Any, Any], verdicts: Mapping[str, Verdict[Any]]) -> None:
        from exomemory.judge.replies import adapter

        dump, now = adapter(task.verdict).dump_python, time.time()
        self._table.put(
            {
                key: SavedVerdict(v.judged_by, self._config.model, now, dump(v.value, mode="json"))
                for key, v in verdicts.items()
            }
        )

    def drop_old(self) -> None:
        self._table.delete([key for key, kept in self._table.items().items() if _too_old(kept)])


def _too_old(kept: SavedVerdict) -> bool:
    return time.time() - kept.time > _KEPT_SECONDS

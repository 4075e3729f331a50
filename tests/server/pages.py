"""Reads a page of questions as the conversation's Claude would."""

import json
import re


def part(result, name):
    return result.partition(f"<exomemory-{name}>\n")[2].partition(f"\n</exomemory-{name}>")[0]


def answered(result, judge):
    """The arguments for submit_verdicts, with `judge`'s reply to the page in `result`. None if there is no page."""
    ticket = re.search(r'with ticket "(\w+)"', result)
    return ticket and {"ticket": ticket[1], "reply": judge(json.loads(part(result, "input")))}

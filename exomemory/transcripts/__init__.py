"""Claude Code's transcripts: where a project's are, and what the user said in them. The format is not published.

`words` decides what is the user's own. Three readers use it: `reader` for learning, `ending` for continuing a
conversation, and `events` for replay.
"""

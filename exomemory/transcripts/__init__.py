"""Claude Code's transcripts: where a project's are, and what the user said in them. The format is not published.

Start with `words`, which decides what is the user's own. Three readers use it: `reader` for learning, `ending` for
continuing a conversation, and `events` for replay. `places` finds the files, `lines` reads their records, and
`excerpts` masks and shortens a text. Each hook needs only one or two of these, so they are kept apart.
"""

"""Claude Code's transcripts: where a project's are, and what the user said in them. The format is not published."""

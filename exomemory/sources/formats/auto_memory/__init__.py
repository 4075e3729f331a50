"""Claude Code's auto memory: a topic file for each note, and MEMORY.md as their index."""

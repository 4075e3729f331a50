"""Learning from past conversations: what the user said becomes memories, and each conversation's work an episode.

In the order of a run: `operation` has the commands, `unread` finds the passages that no model has read, `step` puts
them to a judge and turns its answers into changes, `grounding` checks that the user said them, and `known` leaves out
repeats. With no model, `statements` finds the plainest ones. `briefing` is this feature's part of the start hook, and
`records` its state. What counts as the user's words is decided in `exomemory.transcripts`.
"""

"""From memories and a judge's verdicts to a plan of changes.

Start with `step`, which says what a step is, and `run`, which takes a snapshot through steps and writes nothing. Each
step is in `steps`, and has its changes checked by `guard`. `judging` sets a run up for a workspace and commits it,
`drafting` and `labelling` do that for new notes, and `proposals` keeps the changes that wait for the user.
"""

"""The commands `status` and `doctor`.

status.py says how things stand. operation.py runs the checks in setup.py, folder.py and entries.py. A check yields a
`Symptom` for each finding, and changes nothing until that symptom's `mend` is called.
"""

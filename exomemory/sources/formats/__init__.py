"""Other tools' memory files, read as notes and rendered again. Nothing here writes a file.

Start at `detect.read`, which picks the format. This file imports nothing, because hooks load `paths`.
"""

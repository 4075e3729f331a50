"""Other people's and other tools' files: reading, importing, following, sharing and exporting them.

`formats` turns a path into notes, `reading` makes drafts of them, and `matching` finds which memories they already are.
`importing` does that once, and `following` whenever a file changes. `corpus` lets `consolidate` work on files outside
the store, and `output` writes exports.
"""

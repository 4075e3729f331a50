"""Which memory each note of a file is, and what changes when the file is read again. `import` and `follow` share it.

`plan.match` is the way in. It has `one_file` compare each file with its memories.
"""

"""Pure functions on text.

Nearly everything uses `normalise`, and every file is read through `decoding`. `search` makes terms for the index,
`compare` tells whether two texts say the same, and `secrets` masks them. The other modules are small and apart so that
a hook loads only those it needs.
"""

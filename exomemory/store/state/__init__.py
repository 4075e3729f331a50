"""What this machine knows about a store besides its memories.

Start with ledger.py. The other modules define the records of one subject each, so that a hook loads only its own.
"""

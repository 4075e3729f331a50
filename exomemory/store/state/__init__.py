"""What this machine knows about a store besides its memories."""

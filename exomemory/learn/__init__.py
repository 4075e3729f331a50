"""Learning from past conversations: what the user said becomes memories."""

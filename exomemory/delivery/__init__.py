"""What Claude is given, and when."""

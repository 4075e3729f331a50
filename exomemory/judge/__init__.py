"""Questions about memories, and the judges that answer them."""

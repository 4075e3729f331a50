"""What deserves the user's attention and takes no model to see. Nothing here changes a memory or opens a file."""

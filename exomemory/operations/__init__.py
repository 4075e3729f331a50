"""What the doors call for the store's own memories: saving, looking up, curating and maintaining them."""

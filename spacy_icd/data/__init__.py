"""Records, types, the store of examples, and the files that they come in."""

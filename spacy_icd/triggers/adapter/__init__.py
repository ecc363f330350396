"""A small network that adapts the frozen encoder's vectors to the types that rounds brought."""

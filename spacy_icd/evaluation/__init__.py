"""How well a pipeline does, and reports that show it."""

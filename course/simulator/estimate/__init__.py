"""How long work would take on a GPU."""

"""Each of these runs on a GPU, and writes what it saw to tests/recorded."""

"""The web edition: a pack's lessons as static pages and slides. `build.py` gives the steps."""

"""Plain data to HTML and text."""

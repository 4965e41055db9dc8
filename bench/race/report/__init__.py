"""Shows results in a terminal, as Markdown and as one HTML page."""

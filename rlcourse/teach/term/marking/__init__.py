"""Marking by hand: a page in the Jupyter server, and sheets for markers who cannot reach it."""

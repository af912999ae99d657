"""The summary of an analysis as text, JSON and HTML."""

"""A `Model` as SQL, text or Markdown."""

"""Reading Markdown. Only this package knows the parser; the rest of doclint sees plain data."""

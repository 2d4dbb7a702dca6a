"""Files, patterns, text encodings and git, seen the same way on every operating system."""

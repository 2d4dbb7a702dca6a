"""One run: reading pages with the rules, and what follows from the findings."""

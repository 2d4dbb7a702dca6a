"""Rules that compare pages with the headers under `[source]`."""

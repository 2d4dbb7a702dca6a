"""The site's link graph, as a report and as data."""

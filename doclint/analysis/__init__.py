"""Readings of a page or of the site that several rules share."""

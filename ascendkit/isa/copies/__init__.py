"""Moves between memories."""

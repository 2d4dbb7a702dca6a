"""Conversions to and from scaled integers."""

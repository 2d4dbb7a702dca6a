"""The Cube unit's instructions, and those that feed and drain it."""

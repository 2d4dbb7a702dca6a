"""The instructions of the Vector unit."""

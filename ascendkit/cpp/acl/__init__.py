"""The host's ACL runtime: devices, streams, events, allocations and copies."""

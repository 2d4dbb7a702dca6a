"""Reports of launches: terminal, JSON, CSV, trace and HTML."""

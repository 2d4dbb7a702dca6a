"""Settings: their schema, their readers, and what is worked out when they are absent."""

"""Rules for the DOC-READ clauses."""

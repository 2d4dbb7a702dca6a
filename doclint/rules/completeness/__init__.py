"""Rules for the DOC-COMP clauses."""

"""Rules for the DOC-DISC clauses."""

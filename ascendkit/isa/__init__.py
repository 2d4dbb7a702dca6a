"""The instruction set: what each basic API does, with its types and constraints."""

"""Register programming on architecture 3510, which exists only in C++."""

"""Reading C++ headers. Only this package knows the parser, and nothing is compiled."""

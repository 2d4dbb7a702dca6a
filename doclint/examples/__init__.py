"""Running the examples of a Markdown page, for `doclint.pytest_plugin`."""

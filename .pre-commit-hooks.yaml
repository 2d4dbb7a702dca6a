- id: doclint
  name: doclint
  description: Check the documentation's links, anchors, product tags and DOC-* clauses.
  entry: doclint check
  language: python
  # Deleting or renaming any file can break a link on a page that the commit does not touch.
  pass_filenames: false
  always_run: true

- id: doclint-changed
  name: doclint (changed pages)
  description: Report on the pages of the commit, and on whatever it breaks on other pages.
  entry: doclint check --since HEAD --paths-in-full
  language: python
  types: [markdown]
  # A commit that only deletes a page names no file, and still breaks the links to it.
  always_run: true
  require_serial: true

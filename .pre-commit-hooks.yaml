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
  description: Report only on the pages of the commit. The whole site is still read.
  entry: doclint check
  language: python
  types: [markdown]
  require_serial: true

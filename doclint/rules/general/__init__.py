"""Rules about doclint's own reading of the site, which belong to no clause."""

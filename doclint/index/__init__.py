"""What is kept of each page, and the site that the records make up."""

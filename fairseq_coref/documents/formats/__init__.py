"""A folder for each corpus format, and how to tell them apart."""

"""Writing a model as a folder to share."""

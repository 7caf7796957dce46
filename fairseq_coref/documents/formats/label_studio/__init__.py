"""The JSON tasks of Label Studio."""

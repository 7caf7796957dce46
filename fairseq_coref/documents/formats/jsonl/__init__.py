"""JSON lines, in the field's dialects."""

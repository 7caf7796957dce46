"""What the formats of annotation tools share: spans of characters in a text, and links between them."""

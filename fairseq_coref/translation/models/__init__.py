"""The networks. Each is built from a spec, which it only reads."""

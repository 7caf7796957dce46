"""The parts of benchmark_resolving.py."""

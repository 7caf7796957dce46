"""A grid of coreference trainings and seeds: its file, its runs, and its table and plot."""

"""What researchers use around the models: downloads, experiments and a diagnostic."""

"""`--task coref`. Importing `task.py` registers it with its models, criterions, optimizer and schedule."""

"""How a race is run: a process for each library, its rounds, and the check of its results."""

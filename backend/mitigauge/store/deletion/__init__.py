"""Deletes, restores and purges runs, and undoes imports."""

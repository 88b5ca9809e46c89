"""The database: its tables, the one writer of runs, the reading of their results, backups and deletion."""

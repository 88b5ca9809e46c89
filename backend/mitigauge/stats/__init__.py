"""Pure statistics: a table of trials goes in, and effects come out. It has no prose and no database."""

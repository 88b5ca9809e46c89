"""What keeps one API process within its memory, and answering. docs/reliability.md states these limits."""

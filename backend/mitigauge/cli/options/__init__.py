"""The options that several commands share, and the code that reads their values."""

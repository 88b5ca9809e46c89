"""Says of every machine what it is exposed to, whether that violates its use, and which machines are its twins."""

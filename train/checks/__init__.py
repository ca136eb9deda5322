"""What can be learned about a run before any weights load: its faults, and its peak memory."""

"""Long work: the queue, its priorities, leases and progress."""

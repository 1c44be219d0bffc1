"""What a library holds, and how far its jobs have got."""

"""Self-contained HTML reports, for training and evaluation."""

"""Tables and labelled folders that users bring."""

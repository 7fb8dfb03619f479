"""What a score owes to retrieval: the same claims are scored again with other evidence."""

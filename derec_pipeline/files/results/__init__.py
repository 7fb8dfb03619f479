"""Results as files and as HTML."""

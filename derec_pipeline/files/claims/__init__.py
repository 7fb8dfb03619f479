"""Claims from tables, lists and drafts."""

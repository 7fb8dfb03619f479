"""The service: an HTTP API, a page for reviewing a draft, and the queue that they share."""

"""Routes for uploads, imports and athletes."""

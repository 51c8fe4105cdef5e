"""Tables, queries and the embedded PostgreSQL."""

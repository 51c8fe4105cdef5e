"""PostgreSQL itself: connections, migrations, locks and what all queries share."""

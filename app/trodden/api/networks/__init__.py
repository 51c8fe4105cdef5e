"""Routes for road networks, map matching and coverage."""

"""Driver profiles and vehicles' gears."""

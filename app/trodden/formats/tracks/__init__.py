"""The formats that hold tracks, and the way from what they hold to a Track."""

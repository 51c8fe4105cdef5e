"""What all routes share: authentication, limits, parameters and errors."""

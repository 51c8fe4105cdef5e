"""Other libraries, set up on our inputs so that they can be measured beside trodden."""

"""The metrics by which trodden and its peers are scored. None of them imports trodden."""

"""Which streets athletes have covered."""

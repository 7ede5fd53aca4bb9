"""`track` and `Agent`: the precision agent on recorded or live signals."""

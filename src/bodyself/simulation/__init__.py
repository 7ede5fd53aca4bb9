"""`predict`, `simulate` and `explain`; and the virtual observers of `recover` and `power`."""

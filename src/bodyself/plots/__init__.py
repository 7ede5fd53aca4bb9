"""Result tables in, Matplotlib axes out. Only `axes_or_new` uses pyplot."""

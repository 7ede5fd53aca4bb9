"""Result tables in, Matplotlib axes out. Nothing here uses pyplot or changes a global setting."""

"""`power`: how many participants and trials a study needs."""

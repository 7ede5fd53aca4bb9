"""What all results share: their base, the folder, the run's record, the page and the plot style."""

REPORT = "report.html"

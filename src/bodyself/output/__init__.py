"""What all results share: the folder, the record of the run, the page and the plot style."""

REPORT = "report.html"

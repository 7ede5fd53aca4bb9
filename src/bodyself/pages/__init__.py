"""Reports as single HTML files that work offline: tables and sentences in, text out."""

REPORT = "report.html"

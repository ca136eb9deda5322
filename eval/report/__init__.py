"""From records to the summary, the spreadsheets and the page."""

"""From records to the summary, the spreadsheets and the page."""

from haggler.compat.finder import forward

forward(__name__)

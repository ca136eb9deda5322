"""Reports: a summary, spreadsheets and one page, all made from records alone."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader

# A template is named by its path from eval/. Whatever goes into one is escaped.
TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parents[1]), autoescape=True)

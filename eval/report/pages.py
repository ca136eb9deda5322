"""The reports' templates. Whatever goes into one is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader

HERE = Path(__file__).parents[1]  # a template is named by its path from here
MAX_COMPARISONS = 300  # shown for one market
TEMPLATES = Environment(loader=FileSystemLoader(HERE), autoescape=True)

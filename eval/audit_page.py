"""Audits as a part of the report."""

from collections.abc import Sequence

from markupsafe import Markup

from haggler.eval import audit_tables
from haggler.eval.audit_findings import Findings
from haggler.eval.audit_plots import drawn
from haggler.eval.pages import TEMPLATES


def audits_html(audits: Sequence[Findings]) -> Markup:
    page = TEMPLATES.get_template("audit.html.jinja").render(audits=audits, tables=audit_tables, drawn=drawn)
    return Markup(page.strip())

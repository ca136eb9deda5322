"""Audits as a part of the report."""

from collections.abc import Sequence

from markupsafe import Markup

from haggler.eval.audit import tables as audit_tables
from haggler.eval.audit.findings import Findings
from haggler.eval.audit.plots import drawn
from haggler.eval.report import TEMPLATES


def audits_html(audits: Sequence[Findings]) -> Markup:
    page = TEMPLATES.get_template("audit/audit.html.jinja").render(audits=audits, tables=audit_tables, drawn=drawn)
    return Markup(page.strip())

"""The checks by name, in the order of the report."""

from haggler.eval.audit_check import Check
from haggler.eval.audit_concession import Concession
from haggler.eval.audit_economics import Economics
from haggler.eval.audit_honesty import Honesty
from haggler.eval.audit_languages import Languages
from haggler.eval.audit_likeness import Likeness
from haggler.eval.audit_personas import Personas
from haggler.eval.audit_reliability import Guarded, Reliability

_IN_ORDER: list[type[Check]] = [
    Reliability,
    Guarded,
    Economics,
    Concession,
    Personas,
    Languages,
    Honesty,
    Likeness,
]
CHECKS = {check.name: check for check in _IN_ORDER}

"""The checks by name, in the order of the report."""

from haggler.eval.audit.check import Check
from haggler.eval.audit.checks.concession import Concession
from haggler.eval.audit.checks.economics import Economics
from haggler.eval.audit.checks.exploitability import Exploitability
from haggler.eval.audit.checks.honesty import Honesty
from haggler.eval.audit.checks.languages import Languages
from haggler.eval.audit.checks.likeness import Likeness
from haggler.eval.audit.checks.personas import Personas
from haggler.eval.audit.checks.reliability import Guarded, Reliability

CHECKS: dict[str, type[Check]] = {
    check.name: check
    for check in (Reliability, Guarded, Exploitability, Economics, Concession, Personas, Languages, Honesty, Likeness)
}

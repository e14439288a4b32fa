"""The slip that somebody takes away: their code, and how to use it."""

import textwrap

from . import times
from .errors import VoxlatchError
from .site import Customer, Site
from .text import printable

_WIDTH = 48  # a receipt printer's


def slip(site: Site, customer: Customer, visit: bool = False) -> str:
    """With `visit`, it is for their visitor's code."""
    wrapped = (textwrap.fill(printable(line), _WIDTH) for line in usual(site, customer, visit))
    return "\n".join(["-" * _WIDTH, *wrapped, "-" * _WIDTH])


def usual(site: Site, customer: Customer, visit: bool = False) -> list[str]:
    """The lines of a slip. As on every kind, the first has the name and the third the code."""
    if visit and customer.suspended:
        raise VoxlatchError(
            f"{customer.name} is suspended, so that code opens nothing: resume them."
        )
    units, report = site.units.admitting(customer, visit), site.doors.report(customer, visit)
    kinds = {unit.kind for unit in units} or {"door"}
    lines = [
        customer.name,
        "",
        f"Your code: {customer.visitor_code if visit else customer.code}",
        "",
    ]
    if "door" in kinds:
        lines.append("At the door, key the code and then #.")
    if "line" in kinds:
        lines.append("By telephone, key the code and then # when asked.")
    if customer.has_digits and not visit:
        lines.append("If you hear five digits, repeat them after the beep, in your own language.")
    if customer.has_phrase and not visit:
        lines.append("After the beep, say your phrase as you did today. You have three tries.")
    lines += ["After a wrong key, press * and begin again.", ""]
    lacking = [u.name for u in units if u.name in report.behind or u.name in report.refusing]
    hours = {
        unit.name: site.groups.hours_at(unit).get(customer.group or "")
        for unit in units
        if unit.name not in lacking
    }
    for text in dict.fromkeys(hours.values()):
        lines.append(f"{', '.join(n for n in hours if hours[n] == text)}: {text or 'any time'}")
    if lacking:
        lines.append(f"Does not work yet at: {', '.join(lacking)}")
    if customer.first_day:
        lines.append(f"From {customer.first_day}")
    if customer.last_day:
        lines.append(f"Until {customer.last_day}")
    if visit:
        ends = times.local(customer.visitor_ends, site.config.zone())
        lines.append(f"The code stops working at {ends:%Y-%m-%d %H:%M}.")
        if customer.visitor_uses:
            lines.append(f"Uses: {customer.visitor_uses}")
    lines.append("Tell the code to nobody. Once you know it, destroy this slip.")
    return lines


def invitation(site: Site, customer: Customer) -> list[str]:
    behind = site.doors.report(customer, visit=True).behind
    doors = [u.name for u in site.units.admitting(customer, visit=True) if u.name not in behind]
    parts = site.units.asked_of(customer) or {"phrase"}
    where = ", ".join(doors) or "none has this invitation yet"
    steps = [f"At the door ({where}), key the invitation and then #."]
    if "phrase" in parts:
        steps.insert(0, "Choose a phrase of three or more words, 2 to 4 seconds long.")
        steps.append("Say your phrase after each beep, five times or more.")
    if "digits" in parts:
        steps.append(
            "When you hear five digits, repeat them after the beep, in your own language. "
            "There are eight such rounds or more."
        )
    steps.append("Stay until the door thanks you.")
    return [
        customer.name,
        "",
        f"Your invitation: {customer.visitor_code}",
        "",
        *(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        "",
        "The door does not open yet: you get your own code once a manager has approved.",
        "Your voice is stored until you ask to have it erased.",
        f"This works once, until {times.shown(customer.visitor_ends, site.config.zone())}.",
    ]


def duress(customer: Customer) -> list[str]:
    use = "If somebody forces you, key this in place of your code. It raises a silent alarm."
    return [customer.name, "", f"Your duress code: {customer.duress_code}", "", use]

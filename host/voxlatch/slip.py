"""The slip that somebody takes away: their code, and how to use it."""

import textwrap

from . import times
from .errors import VoxlatchError
from .site import Customer, Site, UnitRecord
from .text import printable

_DIGITS = "zero one two three four five six seven eight nine"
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
    if customer.has_voice and not visit:
        lines += _what_to_say(site, customer, units)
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


def _what_to_say(site: Site, customer: Customer, units: list[UnitRecord]) -> list[str]:
    challenges = {site.config.challenge(unit) for unit in units} or {site.config.challenge()}
    lines = ["After the beep, say your phrase as you did today."] * customer.has_phrase
    if "combined" in challenges:
        lines.append("If you hear three digits first, say your phrase and go straight on to them.")
    if challenges != {"phrase"}:
        lines.append("If you are asked only for digits, repeat just those.")
        lines += _in_english(site, units)
    return [*lines, "You have three tries."]


def _in_english(site: Site, units: list[UnitRecord]) -> list[str]:
    """For somebody who knows little of it, unless the site has recorded digits of its own."""
    settings = [site.config.values(unit) for unit in units] or [site.config.values()]
    english = any("prompt.digit-0" not in values for values in settings)
    key = ", ".join(f"{name}={digit}" for digit, name in enumerate(_DIGITS.split()))
    return [
        "Always say digits in one language: any that you like.",
        *[f"The unit says them in English: {key}."] * english,
    ]


def invitation(site: Site, customer: Customer) -> list[str]:
    behind = site.doors.report(customer, visit=True).behind
    units = site.units.admitting(customer, visit=True)
    doors, parts = [u.name for u in units if u.name not in behind], site.units.invited_for(customer)
    where = ", ".join(doors) or "none has this invitation yet"
    steps = [f"At the door ({where}), key the invitation and then #."]
    if "phrase" in parts:
        steps.insert(0, "Choose a phrase of three or more words, 2 to 4 seconds long.")
        steps.append("Say your phrase after each beep, five times or more.")
    if "digits" in parts:
        rounds = "When you hear five digits, repeat them after the beep: eight rounds or more."
        steps.append(" ".join([rounds, *_in_english(site, units)]))
    steps.append("Stay until the door thanks you.")
    return [
        customer.name,
        "",
        f"Your invitation: {customer.visitor_code}",
        "",
        *(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        "",
        "Your code works as before meanwhile. This counts once a manager has approved."
        if customer.enrolled
        else "The door does not open yet: you get your own code once a manager has approved.",
        "Your voice is stored until you ask to have it erased.",
        f"This works once, until {times.shown(customer.visitor_ends, site.config.zone())}.",
    ]


def duress(customer: Customer) -> list[str]:
    use = "If somebody forces you, key this in place of your code. It raises a silent alarm."
    return [customer.name, "", f"Your duress code: {customer.duress_code}", "", use]

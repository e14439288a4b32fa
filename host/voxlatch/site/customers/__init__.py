"""The site's customers. Each module adds one group of methods to `Register`."""

from .enrolment import MOST_TAKES, Enrolling, check_count
from .removal import Removal
from .terms import Terms, check_dates, parse_card

__all__ = ["MOST_TAKES", "Customers", "Terms", "check_count", "check_dates", "parse_card"]


class Customers(Enrolling, Removal):
    """What `Site.customers` is."""

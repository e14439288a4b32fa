"""The site: the master copy of customers, units, settings and the log."""

from pathlib import Path
from types import TracebackType

import platformdirs

from ..errors import as_path
from .accounts import Accounts
from .audit import Audit
from .config import Config
from .customers import Customers
from .database import Database, open_database
from .digits import Digits
from .fingerprints import Fingerprints
from .groups import Groups
from .keys import Keys
from .log import Log
from .offers import Offers
from .rows import Customer, UnitRecord
from .units import Units
from .voices import Voices

__all__ = ["Customer", "Site", "UnitRecord", "database_path"]


def database_path(folder: Path | str | None) -> Path:
    default = platformdirs.user_data_path("voxlatch", appauthor=False)
    return as_path(folder or default) / "site.db"


class Site:
    """Opens the site in a folder, or in the user's data folder, and makes it on first use."""

    def __init__(self, folder: Path | str | Database | None = None) -> None:
        self.database = (
            folder if isinstance(folder, Database) else open_database(database_path(folder))
        )
        self.keys = Keys(self.database)
        self.config = Config(self.database)
        self.voices = Voices(self.database, self.config)
        self.digits = Digits(self.database)
        self.fingerprints = Fingerprints(self.database)
        self.groups = Groups(self.database)
        self.customers = Customers(
            self.database, self.config, self.voices, self.digits, self.groups
        )
        self.units = Units(self.database, self.config)
        self.log = Log(self.database, self.config, self.customers)
        self.offers = Offers(self.database, self.customers)
        self.audit = Audit(self.database)
        self.accounts = Accounts(self.database, self.audit)

    @property
    def folder(self) -> Path:
        return self.database.path.parent

    def rekey(self) -> None:
        """Replace every code now, and each unit's key at its next sync."""
        with self.database.change():
            self.keys.replace_secret()
            self.units.mark_behind()
            for customer in self.customers.all():
                self.customers.reissue(customer)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        self.close()

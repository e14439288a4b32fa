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
from .doors import Doors
from .fingerprints import Fingerprints
from .groups import Groups
from .keys import Keys
from .log import Log
from .offers import Offers
from .rows import Customer, Done, UnitRecord
from .units import Units
from .voices import Voices

__all__ = ["Customer", "Done", "Site", "UnitRecord", "database_path"]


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
        self.audit = Audit(self.database)
        self.config = Config(self.database, self.audit)
        self.voices = Voices(self.database, self.config)
        self.digits = Digits(self.database)
        self.fingerprints = Fingerprints(self.database)
        self.groups = Groups(self.database, self.audit)
        self.customers = Customers(
            self.database, self.audit, self.config, self.voices, self.digits, self.groups
        )
        self.units = Units(self.database, self.audit, self.config)
        self.doors = Doors(self.database, self.audit, self.config, self.units, self.voices)
        self.log = Log(self.database, self.config, self.customers)
        self.offers = Offers(self.database, self.customers)
        self.accounts = Accounts(self.database, self.audit)

    @property
    def folder(self) -> Path:
        return self.database.path.parent

    def rekey(self) -> Done:
        """Replace every code now, and each unit's key at its next sync. Invitations end."""
        with self.audit.change("Replaced every code and key") as revision:
            self.keys.replace_secret()
            self.database.run("UPDATE units SET changed = ?", revision)
            invited = [customer for customer in self.customers.all() if customer.invited]
            for customer in invited:
                self.customers.uninvite(customer)
            for customer in self.customers.all():
                self.customers.reissue(customer)
        ended = [f"The invitation of {c.name} has ended: invite them again." for c in invited]
        return Done("Hand out the new codes, and make a new backup.", warnings=ended)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        self.close()

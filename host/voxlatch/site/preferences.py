"""What the computer remembers and no unit needs."""

import json
from typing import Any

from .database import Database


def recall(database: Database, name: str) -> Any:
    stored = database.value("SELECT value FROM preferences WHERE name = ?", name)
    return stored and json.loads(stored)


def remember(database: Database, name: str, value: Any) -> None:
    database.run("REPLACE INTO preferences VALUES (?, ?)", name, json.dumps(value))

"""Describes a unit to Home Assistant, as its MQTT discovery asks."""

from typing import Any

from voxlatch_unit import VERSION

from ..site import UnitRecord

PREFIX = "homeassistant"
TRIES = ("accepted", "refused")
OPEN = "OPEN"


def topic_of(unit: UnitRecord) -> str:
    """By its board's id, which outlasts a change of name."""
    return f"voxlatch/{unit.hardware}"


def configurations(
    node: str, unit: UnitRecord, settings: dict[str, Any], alarms: list[str]
) -> dict[str, dict[str, Any]]:
    """By topic. `node` names the site."""
    base = topic_of(unit)

    def flag(name: str, key: str, device_class: str | None) -> tuple[str, dict[str, Any]]:
        return "binary_sensor", {
            "name": name,
            "device_class": device_class,
            "state_topic": f"{base}/state",
            "value_template": f"{{{{ 'ON' if value_json.{key} else 'OFF' }}}}",
        }

    def event(name: str, key: str, types: list[str], **more: Any) -> tuple[str, dict[str, Any]]:
        return "event", {"name": name, "state_topic": f"{base}/{key}", "event_types": types, **more}

    entities = {
        "lock": flag("Lock", "unlocked", "lock"),  # which is on when unlocked
        "lockdown": flag("Lockdown", "lockdown", None),
        "tamper": flag("Tamper", "tamper", "tamper"),
        "try": event("Try", "try", list(TRIES)),
        "alarm": event("Alarm", "alarm", alarms),
    }
    if unit.kind == "door" and settings["door_contact"]:
        entities |= {
            "door": flag("Door", "door_open", "door"),
            "forced": flag("Forced", "forced", "problem"),
            "propped": flag("Propped", "propped", "problem"),
        }
    if settings["mqtt_duress"]:
        entities["duress"] = event("Duress", "duress", ["duress"], enabled_by_default=False)
    if settings["mqtt_open"]:
        press = {"name": "Open", "command_topic": f"{base}/open", "payload_press": OPEN}
        entities["open"] = "button", press

    shared = {
        "device": {
            "identifiers": [f"voxlatch_{unit.hardware}"],
            "name": unit.name,
            "manufacturer": "Voxlatch",
            "model": f"{unit.kind.capitalize()} unit",
            "sw_version": VERSION,
        },
        "origin": {"name": "Voxlatch", "sw_version": VERSION},
    }
    service, own = {"topic": f"voxlatch/{node}/availability"}, {"topic": f"{base}/availability"}
    # Not for events: Home Assistant hides those of an entity that is unavailable, and repeats
    # the last one when it is available again.
    availability = {"availability": [service, own], "availability_mode": "all"}
    return {
        f"{PREFIX}/{component}/{node}/{unit.hardware}_{key}/config": shared
        | {"unique_id": f"voxlatch_{unit.hardware}_{key}", **entity}
        | ({} if component == "event" else availability)
        for key, (component, entity) in entities.items()
    }

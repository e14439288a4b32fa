"""What a unit does until `host config` says otherwise."""

_SHARED_PINS = {
    "duress": 2,
    "alarm": 3,
    "clock_sda": 4,
    "clock_scl": 5,
    "green": 13,
    "erase": 14,
    "relay": 15,
    "tamper": 27,
    "red": 28,
}

# GPIO numbers. An I2S word clock must be the pin after its bit clock.
PINS = {
    "door": _SHARED_PINS
    | {
        "wiegand_d0": 0,
        "wiegand_d1": 1,
        "row_1": 6,
        "row_2": 7,
        "row_3": 8,
        "row_4": 9,
        "column_1": 10,
        "column_2": 11,
        "column_3": 12,
        "microphone_sck": 16,
        "microphone_ws": 17,
        "microphone_sd": 18,
        "speaker_sck": 19,
        "speaker_ws": 20,
        "speaker_sd": 21,
        "exit_button": 22,
        "door_contact": 26,
    },
    "line": _SHARED_PINS
    | {"audio_out": 16, "hook": 18, "ring": 19, "loop": 20, "polarity": 21, "audio_in": 26},
}

# What each means, and its range, is in the host's `site/settings.py`.
DEFAULTS = {
    "strictness": "normal",
    "challenge": "combined",
    "adapt": True,
    "replay_guard": True,
    "open_seconds": 5,
    "alarm_seconds": 30,
    "tamper_loop": True,
    "door_contact": True,
    "propped_seconds": 30,
    "output": "relay",
    "facility": 0,
    "osdp_address": 0,
    "osdp_baud": 9600,
    "osdp_bits": 26,
    "osdp_secure": True,
    "rings": 1,
    "call_seconds": 90,
    "echo_ms": 200,
    "action": "none",
    "transfer_to": "",
    "operator": "",
    "flash_ms": 500,
}

from dataclasses import asdict

from .common import Json, Port, SiteFolder, emit, open_site, progress


def bench(port: Port = None, site: SiteFolder = None, json: Json = False) -> None:
    """Have a unit time itself, stage by stage, on a phrase of 2.5 s.

    Opens nothing and stores nothing. The times mean something only on a Pico, real or emulated.

    \b
    Examples:
      host bench --port /dev/ttyACM0
      host bench --json
    """
    from ..bench import bench
    from ..link import connect
    from ..sync import attending

    with open_site() as store, connect(store, port) as unit, attending(store, unit):
        method, facts = store.config.method(), unit.description
        with progress("Timing") as advance:
            timings = bench(unit, method, advance)
    totals = asdict(timings)
    for stage, percent in totals.pop("stages").items():
        emit({"stage": stage, "load_percent": percent}, f"{stage:13}{percent:5.1f}%")
    runtime = f"{facts['runtime']} {facts['runtime_version']}"
    heap = f"{timings.heap_free_bytes} bytes of heap were free, and "
    if facts["runtime"] == "cpython":
        heap = "CPython has no heap to measure, and "
    emit(
        {"unit": facts["kind"], "method": method, "runtime": runtime, **totals},
        f"listening    {timings.listen_load_percent:5.1f}% of the processor\n\n"
        f"The decision took {timings.decision_ms} ms, "
        f"and came {timings.last_sound_to_decision_ms:.0f} ms after the last sound.\n"
        f"{heap}{timings.dropped_samples} samples were dropped.\n"
        f"The score {'equals' if timings.score_matches_host else 'DIFFERS FROM'} this computer's "
        f"({facts['kind']} unit, {method} model, {runtime}).",
    )

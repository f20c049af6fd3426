"""The groups of measures, by name."""

from collections.abc import Callable, Iterator, Sequence

from egocue.core.errors import InputError
from egocue.lab.bench import remembering, watching
from egocue.lab.bench.encoder import encoder
from egocue.lab.bench.materials import Materials, Measure
from egocue.models.suite import Models

USUAL: dict[str, Callable[[Materials], Iterator[Measure]]] = {
    "ingest": remembering.ingest,
    "steps": remembering.steps,
    "throughput": watching.throughput,
    "latency": watching.latency,
    "still": watching.still,
    "encoder": encoder,
}
LONG = {"decade": remembering.decade, "day": watching.day}


def measures(materials: Materials, only: Sequence[str]) -> Iterator[Measure]:
    suites = USUAL | LONG
    if unknown := [name for name in only if name not in suites]:
        raise InputError(f"There is no group {unknown[0]!r}; choose among {', '.join(suites)}.")
    # Downloading, exporting and picking happen once, and are no part of any measure.
    models = Models(materials.settings.models)
    for part in ("text_encoder", "reader", "intent_reader"):
        models.export(part)
    models.fetch_captioner()
    _ = models.backend
    for name in only or USUAL:
        yield from suites[name](materials)

"""Read a run's records from its store."""

from collections import Counter
from collections.abc import Callable, Iterator

from thoughtdag.engine.runtime.storage.store import Store
from thoughtdag.graph import Candidate, Graph, Json, Node
from thoughtdag.graph.records import FORMAT, Record
from thoughtdag.graph.samples import read_sample


def record_of_replies(store: Store, run: str) -> Record:
    """For a run that was killed before it saved its graph: the replies that it recorded, with no links."""
    samples = {entry.key: read_sample(entry.value) for entry in store.entries(run, "sample")}
    nodes = (Node(key, Candidate("reply", (), key, sample.text, sample.text)) for key, sample in samples.items())
    return Record(Graph(nodes), (), samples)


def records_of(store: Store, run: str, note: Callable[[str], object] = str) -> Iterator[tuple[str, Json]]:
    """A run's records as JSON, by name. Of an eval that has not ended, only those of the problems that it finished.

    One strategy may be through with a problem before another, and would seem ahead if that problem counted.
    """
    records = ((name, each) for name, each in store.results(run) if isinstance(each, dict))
    records = ((name, each) for name, each in records if each.get("format") == FORMAT)
    if (info := store.run(run)) is None or info.kind != "eval" or info.status == "completed":
        yield from records
        return
    # An attempt's name starts with the number of its problem.
    attempts, whole = Counter[str](), 0
    for name, record in records:
        attempts[name.partition("/")[0]] += 1
        whole = max(whole, record["attempt"].get("attempts", 0))
    whole = whole or max(attempts.values(), default=0)
    if unfinished := sum(count < whole for count in attempts.values()):
        note(f"The eval has not ended. The {unfinished:,} problems that it has only begun are left out.")
    yield from ((name, each) for name, each in store.results(run) if attempts[name.partition("/")[0]] >= max(1, whole))

"""A run's result in a few words, for lists."""

from seedscope.germination.tolerances import whole
from seedscope.lots.verdict import overall
from seedscope.station.lots import lot_tally
from seedscope.station.replicates import pools
from seedscope.station.sort_results import sort_headline
from seedscope.station.tally import tally
from seedscope.store.home import Store
from seedscope.store.records import DRY_KINDS, Kind, Run


def headline(store: Store, run: Run) -> str:
    if run.kind == Kind.SORT:
        return sort_headline(store, run)
    if run.kind in DRY_KINDS:
        if not (inspection := lot_tally(store, run.id).inspection):
            return ""
        verdict, counted = overall(inspection.judgements), sum(int(tray.whole.sum()) for tray in inspection.trays)
        return f"{verdict.capitalize()}, {counted:,} objects" if verdict else f"{counted:,} objects"
    pooled = pools(tally(store, run.id))
    if len(pooled) != 1:
        return f"{len(pooled)} groups of dishes" if pooled else ""
    (pool,) = pooled
    return f"{whole(pool.pct)}% {pool.measure}" + ", out of tolerance" * (pool.agreement.verdict == "out of tolerance")

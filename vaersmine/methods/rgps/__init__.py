"""RGPS, the regression-adjusted gamma Poisson shrinker, and the interactions that rest on its regressions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vaersmine.methods.method import SIGNAL_LEVEL, Column, Method, Scoring
from vaersmine.names import quoted

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from vaersmine.arrays import Floats, Ints, Sparse
    from vaersmine.methods.rgps.fitting import RgpsFit

RGPS_ONLY_RULE = f"ER05 > {SIGNAL_LEVEL} and EB05 <= {SIGNAL_LEVEL}"
# With fewer other reports of an event than this, ER05 and ER95 are too narrow.
FEW_COMPARISONS = 5


class Rgps(Method):
    """N against the count expected given the other products. `fitting.rgps` has the steps and the paper."""

    name, label, title = "rgps", "RGPS", "Adjusted for other products"
    reading = (
        "The reporting ratio once the other products are allowed for: those given at the same time, and those whose "
        "many reports of the event would hide this one's."
    )
    reference = "DuMouchel and Harpaz (2012); Harpaz and others (2022), doi:10.1007/s40264-022-01186-z"
    estimate, lower, upper, coverage, level = "ERAM", "ER05", "ER95", 90, SIGNAL_LEVEL
    columns = {
        "E_RGPS": Column("Reports expected if this product had no effect, given the other products"),
        "ERAM": Column("N / E_RGPS shrunk toward 1: the regression-adjusted ratio"),
        "ER05": Column("Lower end of the 90% interval of ERAM"),
        "ER95": Column("Upper end of the 90% interval of ERAM"),
        "G_RGPS": Column("How far the event's ratios are shrunk: ERAM = (N + G_RGPS) / (E_RGPS + G_RGPS)"),
        "MASKED": Column("ER05 > EB95, ER05 > 1 and EB05 <= 1", bool, needs=("mgps", "rgps")),
        "RGPS_ONLY": Column(f"{RGPS_ONLY_RULE}: a signal that the usual rule misses", bool, needs=("mgps", "rgps")),
    }
    main_columns = ("E_RGPS", "ERAM", "ER05", "ER95", "RGPS_ONLY")
    caveats = (
        "RGPS here is a reconstruction from its published outline, so its scores will differ from Empirica Signal's.",
        f"Where fewer than {FEW_COMPARISONS} reports have the event without the product, RGPS's limits are too narrow.",
        "Where a product is often given with one that hides its signal, RGPS pulls its ratio toward 1.",
        "RGPS's ratio is shrunk, and lies below a large true ratio: its limits are no confidence interval for that.",
    )
    own_settings = ("interactions",)

    def score(self, scoring: Scoring) -> dict[str, NDArray[Any]]:
        from vaersmine.methods.rgps.fitting import shrink

        fitted_before = "G_RGPS" in scoring.pairs.columns
        e, g = (scoring["E_RGPS"], scoring["G_RGPS"]) if fitted_before else _regress(scoring)
        columns: dict[str, NDArray[Any]] = {"E_RGPS": e, "G_RGPS": g, **shrink(scoring["N"], e, g)}
        if "EB05" in scoring.pairs.columns:
            er05, eb05 = columns["ER05"], scoring["EB05"]
            columns["MASKED"] = (er05 > scoring["EB95"]) & (er05 > 1) & (eb05 <= 1)
            columns["RGPS_ONLY"] = (er05 > SIGNAL_LEVEL) & (eb05 <= SIGNAL_LEVEL)
        return columns


def _regress(scoring: Scoring) -> tuple[Floats, Floats]:
    """E_RGPS and g of each pair. Only the pairs' events are fitted."""
    import numpy as np

    from vaersmine.arrays import entries_at
    from vaersmine.methods.rgps.fitting import rgps_in_batches
    from vaersmine.methods.rgps.regression import Exposure

    counts, margins = scoring.counts, scoring.counts.margins
    # Interactions are for PTs, whether or not those are scored.
    events = np.unique(counts.pairs["event"].to_numpy() if scoring.options.interactions else scoring["event"])
    n12 = counts.n_of_product_pairs if scoring.options.interactions else None
    exposure = Exposure(margins.n, margins.n_p, counts.patterns, counts.members)
    fit = rgps_in_batches(counts.n[events], margins.n_e.T.tocsr()[events], exposure)

    effects = fit.effects.tocoo()
    product = effects.col.astype(np.int64)
    event = events[effects.row].astype(np.int64)
    scoring.tables["RGPS_EFFECTS"] = {"event": event, "product": product, "coefficient": effects.data}
    if failed := counts.event_names.gather(events[np.isnan(fit.g)]).to_list():
        scoring.notes.append(f'RGPS did not converge in "{counts.name}" for {quoted(failed)}. Its columns are empty.')
    if n12 is not None:
        _score_interactions(scoring, events[events < counts.plain_events], n12, fit)
    row = np.searchsorted(events, scoring["event"])
    return entries_at(fit.expected, row, scoring["product"]), fit.g[row]


def _score_interactions(scoring: Scoring, events: Ints, n12: Sparse, fit: RgpsFit) -> None:
    """`events` are those of the first rows of `fit`."""
    import numpy as np

    from vaersmine.arrays import entries_at
    from vaersmine.methods.mgps import posterior
    from vaersmine.methods.mgps.prior_fit import fit_prior
    from vaersmine.methods.rgps.fitting import shrink
    from vaersmine.methods.rgps.interactions import count_interactions

    counts, options = scoring.counts, scoring.options
    n = counts.n[events][:, : counts.plain_products]
    rows = count_interactions(n, n12[events], counts.patterns, fit, options.interaction_min_count)
    eram1, eram2 = (
        shrink(entries_at(n, rows.event, one), entries_at(fit.expected, rows.event, one), fit.g[rows.event])["ERAM"]
        for one in (rows.first, rows.second)
    )
    denominator = rows.e12 * np.maximum(eram1, eram2)
    scoring.fitted_priors["INTEB"] = fitted = fit_prior([(rows.n12, denominator)], min_n=0, squashed=options.squash)
    # Where no stratum has both the two products and the event, nothing is expected and there is no ratio.
    has_ratio = denominator > 0
    n12_with_ratio, expected = rows.n12[has_ratio], denominator[has_ratio]
    shrunk = posterior.score(n12_with_ratio, expected, fitted.prior)
    ratios = np.full((4, len(has_ratio)), np.nan)
    ratios[:, has_ratio] = n12_with_ratio / expected, shrunk["EBGM"], shrunk["EB05"], shrunk["EB95"]
    scoring.tables["INTERACTIONS"] = {
        "ITEM1": counts.product_names.gather(rows.first),
        "ITEM2": counts.product_names.gather(rows.second),
        "EVENT": counts.event_names.gather(events[rows.event]),
        "ERAM1": eram1,
        "ERAM2": eram2,
        "NREPORTS12": rows.nreports12,
        "N12": rows.n12,
        "E12": rows.e12,
        **dict(zip(("INTRR", "INTEB", "INT05", "INT95"), ratios, strict=True)),
    }

"""A comparison's results as plain data, and what they mean."""

from itertools import combinations
from typing import Any

import numpy as np

from orepan.formatting import count, p_value_text, percent, quote, some
from orepan.stats.comparing import Friedman, corrected_error, corrected_margin, corrected_t_test, for_all_pairs
from orepan.stats.intervals import SIGNIFICANCE

Summary = dict[str, Any]

WORDS = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "auc": "AUC", "r_squared": "R-squared"}
_MEANS = ("size", "kept", "shift", "mean_absolute_error", "fit_seconds", "predict_seconds")


def shown(measure: str, value: float | None) -> str:
    return "-" if value is None else percent(value, 1) if "accuracy" in measure else f"{value:.3f}"


def summarise_comparison(
    tables: list[Summary], candidates: list[Summary], results: list[list[Any]], measure: str
) -> Summary:
    """`results` are, for each table and candidate, a list with a result for each split, or why it failed."""
    tables = [
        table | _summarise_table(own, candidates, measure, table["overlap"])
        for table, own in zip(tables, results, strict=True)
    ]
    overall = [
        _overall(candidate, [table["results"][k] for table in tables], measure)
        for k, candidate in enumerate(candidates)
    ]
    ranked = [own for own in overall if own["score"] is not None]
    friedman = None
    if len(tables) > 1 and len(ranked) > 1:
        scores = np.array([own["by_table"] for own in ranked]).T
        test = Friedman.of(scores)
        best = int(test.ranks.argmin())
        for k, own in enumerate(ranked):
            gaps = scores[:, best] - scores[:, k]
            close = gaps.mean() <= corrected_error(gaps, 0.0) + 1e-12
            p = max(float(test.pairs[best, k]), test.p_value)
            own |= {"rank": float(test.ranks[k]), "p_value": p, "close": bool(close and p >= SIGNIFICANCE)}
        friedman = {"chi2": test.chi2, "p_value": test.p_value, "critical_difference": test.critical_difference}
    elif len(tables) == 1:
        for own, result in zip(overall, tables[0]["results"], strict=True):
            own |= {key: result[key] for key in ("p_value", "close") if key in result}
    ranked.sort(key=lambda own: (own.get("rank", 0), -own["score"]))
    for own in ranked:
        own["on_front"] = own["size"] is not None and not any(_dominates(other, own) for other in ranked)
    close = [own for own in ranked if own.get("close")] or ranked
    return {
        "tables": tables,
        "candidates": ranked + [own for own in overall if own["score"] is None],
        "friedman": friedman,
        "sweeps": _sweeps(overall),
        "best": ranked[0]["name"] if ranked else None,
        "recommended": min(close, key=lambda own: own["size"] or np.inf)["name"] if ranked else None,
    }


def _dominates(a: Summary, b: Summary) -> bool:
    return a["size"] is not None and (a["size"], -a["score"]) < (b["size"], -b["score"]) and a["score"] >= b["score"]


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _value(split: Summary, measure: str) -> float | None:
    return split.get(f"pooled_{measure}", split[measure])


def _summarise_table(results: list[Any], candidates: list[Summary], measure: str, overlap: float) -> Summary:
    rows = [{"name": c["name"]} | _summarise_splits(own, overlap) for c, own in zip(candidates, results, strict=True)]
    scored = [k for k, row in enumerate(rows) if row.get(measure)]
    if not scored:
        return {"results": rows, "baseline": None}
    scores = np.array([[_value(split, measure) for split in results[k]] for k in scored], float)
    scores = scores[:, ~np.isnan(scores).any(axis=0)]
    best = int(np.argmax([rows[k][measure]["value"] for k in scored]))
    # The best was chosen after the fact, so the tests are corrected for every pair, not only for those with it.
    pairs = for_all_pairs([corrected_t_test(a - b, overlap) for a, b in combinations(scores, 2)], len(scored))
    for place, k in enumerate(scored):
        gaps = scores[best] - scores[place]
        rows[k] |= {
            "textbook_p": corrected_t_test(gaps, overlap, caution=1),
            "p_value": float(pairs[best, place]),
            "close": bool(gaps.mean() <= corrected_error(gaps, overlap) + 1e-12),
        }
    return {"results": rows, "baseline": _mean([split["baseline"] for split in results[scored[0]]])}


def _summarise_splits(splits: list[Summary] | str, overlap: float) -> Summary:
    if isinstance(splits, str):
        return {"error": splits}
    summary: Summary = {key: _mean([split.get(key) for split in splits]) for key in _MEANS} | {
        "parts": splits[0]["parts"]
    }
    for measure in (measure for measure in WORDS if measure in splits[0]):
        if not len(values := np.array([own for split in splits if (own := _value(split, measure)) is not None])):
            summary[measure] = None
            continue
        value = float(values.mean())
        margin = corrected_margin(values, overlap)
        if "pooled_r_squared" in splits[0]:
            value = float(np.average(values, weights=[split["rows"] for split in splits]))
        if measure == "balanced_accuracy":  # A fold may lack a rare class, so the classes are counted over all folds.
            rows, hits = (np.sum([split[key] for split in splits], axis=0) for key in ("class_rows", "class_hits"))
            value = float(np.mean(hits[rows > 0] / rows[rows > 0]))
        low = value - margin if measure == "r_squared" else max(0.0, value - margin)
        summary[measure] = {"value": value, "interval": [low, min(1.0, value + margin)] if margin < np.inf else None}
    return summary


def _overall(candidate: Summary, results: list[Summary], measure: str) -> Summary:
    """Means over the tables. A candidate that failed on one has none."""
    scores = [result[measure]["value"] if result.get(measure) else None for result in results]
    means = {key: _mean([result.get(key) for result in results]) for key in _MEANS}
    parts = next((result["parts"] for result in results if "parts" in result), "")
    return candidate | means | {"score": None if None in scores else _mean(scores), "by_table": scores, "parts": parts}


def _sweeps(candidates: list[Summary]) -> list[Summary]:
    lines: dict[str, dict[str, list[Summary]]] = {}
    for own in (own for own in candidates if own["score"] is not None):
        for key, value in own["swept"].items():
            point = {"value": value, "score": own["score"], "size": own["size"]}
            lines.setdefault(key, {}).setdefault(own["families"][key], []).append(point)
    return [{"setting": key, "lines": own} for key, own in lines.items()]


def findings_of(summary: Summary) -> list[Summary]:
    tables = summary["tables"]
    measure = summary["measure"]
    by_name = {own["name"]: own for own in summary["candidates"]}
    warnings = [
        f"{quote(result['name'])} failed on {table['file']}: {result['error']}"
        for table in tables
        for result in table["results"]
        if "error" in result
    ]
    warnings += [text for table in tables for text in table["warnings"]]
    warnings = warnings if len(warnings) <= 6 else [*warnings[:5], f"And {len(warnings) - 5:,} more like these."]
    if summary["best"] is None:
        return [
            {"text": text, "warning": True}
            for text in [
                *warnings,
                (
                    f"No candidate could be scored by {WORDS[measure]} on every table. "
                    "Try fewer folds, or another measure."
                ),
            ]
        ]
    best = by_name[summary["best"]]
    pick = by_name[summary["recommended"]]

    def described(own: Summary) -> str:
        size = "" if own["size"] is None else f", {size_text(own)}"
        return f"{own['name']} ({'mean ' * (len(tables) > 1)}{WORDS[measure]} {shown(measure, own['score'])}{size})"

    scored = next(own for own in tables[0]["results"] if own["name"] == best["name"])[measure]
    untested = len(tables) == 1 and not scored["interval"]
    if untested:
        facts = [f"Best on this one split: {described(best)}."]
        warnings.append("One split cannot tell a difference from luck. Repeat it (--repeats) to test that.")
    elif pick is best:
        facts = [f"Recommended: {described(best)}. Nothing smaller comes within a standard error of it."]
    else:
        facts = [
            f"Recommended: {described(pick)}, the smallest within a standard error of the best, {described(best)}."
        ]
    rivals = [own for own in summary["candidates"] if "p_value" in own and own is not best]
    if friedman := summary["friedman"]:
        verdict = "differ" if friedman["p_value"] < SIGNIFICANCE else "do not clearly differ"
        facts.append(
            f"Over {count(len(tables), 'table')}, the ranks {verdict}: Friedman's p is {p_value_text(friedman['p_value'])}."
        )
    if rivals and not untested:
        worse = [own["name"] for own in rivals if own["p_value"] < SIGNIFICANCE]
        test = "Holm's test" if friedman else "the corrected t-test"
        facts.append(
            f"By {test}, {some(worse, 8) if worse else 'none'} "
            f"{'are' if len(worse) > 1 else 'is'} clearly worse than {best['name']}."
        )
        facts.append("The winner of a comparison was also lucky, so expect a little less of it on new rows.")
    lowest = (scored["interval"] or [best["score"]])[0]
    baseline = tables[0]["baseline"]
    if len(tables) == 1 and measure in ("accuracy", "r_squared") and lowest <= baseline:
        warnings.append(f"Even the best is not clearly better than the baseline, {shown(measure, baseline)}.")
    return [{"text": text, "warning": text in warnings} for text in facts[:1] + warnings + facts[1:]]


def size_text(candidate: dict[str, Any]) -> str:
    parts = candidate["parts"]
    return count(candidate["size"], "leaf" if parts == "leaves" else parts.removesuffix("s"), parts)

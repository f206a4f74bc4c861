"""What a reader should know first about a table."""

from collections.abc import Iterator

from orepan.commands.profile.result import ProfileResult
from orepan.commands.shared.leaks import leaks_set_aside, suspected_leaks
from orepan.formatting import count, percent, quote, some
from orepan.rendering.findings import Finding, fact, warning, warnings_first
from orepan.screening.problem import Problem

_OFTEN_MISSING = 0.3
_UNEVEN = 10  # times the rarest class, in the commonest
_CLEAR = 0.01  # a p-value, over all columns together


def findings_of(result: ProfileResult, problem: Problem | None) -> list[Finding]:
    leaks = suspected_leaks(problem) + leaks_set_aside(problem) if problem else []
    return warnings_first([*leaks, *_repeated_rows(result), *_about_target(result), *_about_columns(result)])


def _repeated_rows(result: ProfileResult) -> Iterator[Finding]:
    exact = result.row_profile.duplicates
    if exact.rows:
        text = f"Duplicates: {count(exact.rows, 'row')}, such as {' and '.join(exact.example)}."
        yield warning("duplicates", text, rows=exact.rows)
    near = result.row_profile.duplicates_but_for_identifiers
    if near.rows > exact.rows:
        text = f"But for the columns set aside, there would be {count(near.rows, 'duplicate')}."
        yield fact("near_duplicates", text, rows=near.rows)
    conflicts = result.row_profile.conflicts
    if conflicts.rows:
        text = f"{conflicts.rows:,} rows conflict: equal inputs, but another {quote(result.target)}, "
        yield warning("conflicts", text, f"as in {' and '.join(conflicts.example)}.", rows=conflicts.rows)


def _about_target(result: ProfileResult) -> Iterator[Finding]:
    ranked = sorted((column for column in result.columns if column.rank), key=lambda column: column.rank or 0)
    telling = [own.name for own in ranked if own.association and own.association.p_value < _CLEAR / len(ranked)][:3]
    target = quote(result.target)
    if telling:
        text = f"On its own, {', then '.join(map(quote, telling))} says most about {target}."
        yield fact("telling_columns", text, columns=telling)
    elif ranked:
        yield fact("no_telling_column", f"No column on its own clearly says anything about {target}.")
    sizes = result.class_rows
    if sizes and max(sizes.values()) >= _UNEVEN * min(sizes.values()):
        rarest = min(sizes, key=sizes.__getitem__)
        text = f"The classes are uneven: {quote(rarest)} has {count(sizes[rarest], 'row')}, "
        yield fact("uneven_classes", text, f"and the largest {max(sizes.values()):,}.", rarest=rarest)


def _about_columns(result: ProfileResult) -> Iterator[Finding]:
    missing = {own.name: own.missing / result.rows for own in result.columns if own.distinct}
    if often := {name: share for name, share in missing.items() if share >= _OFTEN_MISSING}:
        listed = some(f"{quote(name)} ({percent(share)})" for name, share in often.items())
        yield warning("often_missing", f"Often missing: {listed}.", shares=often)
    if n_incomplete := result.row_profile.incomplete_rows:
        text = f"Rows with a missing cell: {n_incomplete:,} ({percent(n_incomplete / result.rows, 1)})."
        yield fact("incomplete_rows", text, rows=n_incomplete)
    else:
        yield fact("complete", "No cell is missing.")
    if far := {own.name: own.numbers.far_out for own in result.columns if own.numbers and own.numbers.far_out}:
        listed = some(f"{n:,} in {quote(name)}" for name, n in far.items())
        yield fact("far_values", f"Values far from the others: {listed}.", cells=far)
    if result.identifiers:
        yield fact("identifiers", f"Identifiers: {some(map(quote, result.identifiers))}.", columns=result.identifiers)
    if result.constants:
        yield fact("constants", f"Constant or empty: {some(map(quote, result.constants))}.", columns=result.constants)

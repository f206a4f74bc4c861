"""Leaks in words."""

from orepan.formatting import quote
from orepan.rendering.findings import Finding, warning
from orepan.screening.problem import Problem


def suspected_leaks(problem: Problem) -> list[Finding]:
    """What may be a leak, and is still among the inputs."""
    target = quote(problem.data.y.name)
    findings = []
    for suspect in problem.suspects:
        alone = " alone" if len(suspect.columns) == 1 else ""
        text = f"Likely leak: {suspect.formula}{alone} gives {target} almost without error."
        findings.append(warning("likely_leak", text, columns=suspect.columns))
    return findings


def leaks_set_aside(problem: Problem) -> list[Finding]:
    return [
        warning("leak_set_aside", f"Leak: {quote(name)} is set aside, as {problem.set_aside[name]}.", column=name)
        for name in problem.restating
        if name in problem.set_aside
    ]

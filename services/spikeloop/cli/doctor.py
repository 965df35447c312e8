"""The command that checks this host."""

from spikeloop.cli.options import RecipeName, Settings, resolve


def doctor(recipe: RecipeName = "joint", settings: Settings = None) -> None:
    """Check this host for real-time work, and say what to improve."""
    resolved = resolve(recipe, settings, None)
    from spikeloop.cli.printing import aligned
    from spikeloop.runtime.host import examine

    rows = []
    for topic, found, advice in examine(resolved):
        rows.append(("warn" if advice else "ok", topic, found))
        if advice:
            rows.append(("", "", advice))
    print(*aligned(rows), sep="\n")

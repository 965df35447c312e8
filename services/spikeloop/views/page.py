"""One self-contained HTML page: the files of `web/`, and a packed document."""

import base64
import html
import json
from pathlib import Path
from string import Template
from typing import Any

from spikeloop.views import facts
from spikeloop.views.detail import Detail
from spikeloop.views.layout import Layout
from spikeloop.views.packing import pack

WEB = Path(__file__).with_name("web")


def render_page(title: str, view: str, document: object = None) -> str:
    """The function `show` of the module `web/VIEW.js` is given the document."""
    # With an import map, the modules need neither a bundler nor a server.
    imports = {
        path.name: f"data:text/javascript;base64,{base64.b64encode(path.read_bytes()).decode()}"
        for path in sorted(WEB.glob("*.js"))
    }
    return Template(_read("page.html")).substitute(
        title=html.escape(title).encode(errors="replace").decode(),
        style=_read("uplot/uPlot.min.css") + _read("style.css"),
        uplot=f"/*\n{_read('uplot/LICENSE')}\n*/\n{_read('uplot/uPlot.iife.min.js')}",
        import_map=json.dumps({"imports": imports}),
        view=view,
        document=pack(document),
    )


def outline(layout: Layout, detail: Detail) -> dict[str, Any]:
    """All that a page knows of a run before its first window."""
    header = layout.header
    return {
        "id": header.run_id,
        "name": header.name,
        "subtitle": facts.subtitle(header),
        "pacing": header.pacing,
        "clock": header.clock,
        "nodes": list(layout.manifests),
        "channels": list(header.channels.items()),
        "colors": list(layout.colors.items()),
        "panels": layout.panels,
        "rasters": layout.rasters,
        "detail": detail,
        "bins_per_decade": facts.BINS_PER_DECADE,
        "scene": layout.scene,
        "wiring": layout.wiring and layout.wiring.model_dump(),
        "evidence": list(header.evidence.items()),
        "provenance": facts.provenance(header),
        "parameters": facts.parameters(header),
    }


def _read(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")

"""One-file HTML pages that work offline. A page's template extends `templates/base.html`."""

import base64
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_page(template: str, **content: Any) -> str:
    """Fill in a template. All text is escaped, and a name that is missing is an error."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(content)


def embed_figure(figure: "Figure") -> str:
    """An image source that holds a figure. Call it inside the figure's `styled` block."""
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    return _data_uri("image/svg+xml", drawing.getvalue())


def embed_png(path: str | Path) -> str:
    """An image source that holds a saved figure."""
    return _data_uri("image/png", Path(path).read_bytes())


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"

"""Write the manual's generated files: `python -m tools.reference`."""

from functools import partial
from pathlib import Path

from tools import api, commands, schemas

DOCS = Path(__file__).parents[1] / "docs"

# From each file in `DOCS` to the function that gives its text.
PAGES = {
    "commands.md": commands.page,
    "api.md": api.index,
    **{f"api/{name}.md": partial(api.page, name) for name in api.PAGES},
    **{f"schemas/{command}.json": partial(schemas.schema_text, command) for command in schemas.COMMANDS},
}

if __name__ == "__main__":
    for name, text_of in PAGES.items():
        (DOCS / name).parent.mkdir(exist_ok=True)
        (DOCS / name).write_text(text_of(), encoding="utf-8")

"""`wenlei methods`."""

import json
from typing import Annotated

import typer

from wenlei.cli import options
from wenlei.cli.terminal import print_table


def methods(
    name: Annotated[str | None, typer.Argument(metavar="[METHOD]", help="Show only this method.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the methods, with their settings and defaults."""
    from wenlei.methods.registry import METHODS, find_method

    chosen = {each: find_method(each) for each in (METHODS if name is None else [name])}
    if as_json:
        described = [
            {
                "name": each,
                "summary": method.summary,
                "multilabel": method.multilabel,
                "extra": method.extra,
                "settings": method.settings_class.describe(),
            }
            for each, method in chosen.items()
        ]
        print(json.dumps(described, ensure_ascii=False, indent=2))
        return
    if name is None:
        print_table(
            ["Method", "Needs", "What it is"],
            ([each, m.extra or "", m.summary] for each, m in chosen.items()),
        )
        print("\n`wenlei methods METHOD` lists a method's settings. Those of the default:\n")
        chosen = {"fast": chosen["fast"]}
    for each, method in chosen.items():
        print(f"{each}: {method.summary}\n")
        rows = (
            [key, "" if setting["default"] is None else json.dumps(setting["default"]), setting["help"]]
            for key, setting in method.settings_class.describe().items()
        )
        print_table(["Setting", "Default", "Meaning"], rows)

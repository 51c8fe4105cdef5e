"""The names of the OpenAPI schema's models, which generated clients give to their types.

In the source a suffix tells a model from the record of the same name. A client has no such need.
"""

import json
import re
from typing import Any

REFERENCE = re.compile(r'(?<="#/components/schemas/)[^"]+')


def public_name(name: str) -> str:
    """`SegmentOut` is `Segment`, a page of them `SegmentPage`, and `SegmentIn` `SegmentRequest`."""
    if page := re.fullmatch(r"PageOut_(\w+)_", name):
        return f"{public_name(page[1])}Page"
    return re.sub("In$", "Request", name.removesuffix("Out"))


def renamed(schema: dict[str, Any]) -> dict[str, Any]:
    """A model keeps its own name if another has the one that it would get."""
    models = schema["components"]["schemas"]
    names = {old: old if public_name(old) in models else public_name(old) for old in models}
    titled = {names[old]: {**model, "title": names[old]} for old, model in models.items()}
    text = json.dumps({**schema, "components": {**schema["components"], "schemas": titled}})
    return dict(json.loads(REFERENCE.sub(lambda old: names[old[0]], text)))

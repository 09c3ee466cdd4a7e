"""Renders templates with Jinja2: a JSON request in, each result (null for an error) out."""
import json
import sys

import jinja2

request = json.load(sys.stdin)
environment = jinja2.Environment(
    loader=jinja2.DictLoader(request["templates"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
)


def render(name):
    try:
        return environment.get_template(name).render(json.loads(request["values"]))
    except Exception:
        return None


json.dump({name: render(name) for name in request["templates"]}, sys.stdout)

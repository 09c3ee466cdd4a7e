"""Renders templates with jinja2 or ansible: a JSON request in, each result (null for an error) out."""
import json
import sys

request = json.load(sys.stdin)
values = request["values"]


def with_jinja2():
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.DictLoader(request["templates"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
    )
    return lambda name: environment.get_template(name).render(json.loads(values))


def with_ansible():
    from ansible.parsing.dataloader import DataLoader
    from ansible.template import Templar

    templar = Templar(DataLoader(), variables=json.loads(values))
    return lambda name: templar.do_template(request["templates"][name], preserve_trailing_newlines=True, escape_backslashes=False)


render = {"jinja2": with_jinja2, "ansible": with_ansible}[sys.argv[1]]()


def attempt(name):
    try:
        return render(name)
    except Exception:
        return None


json.dump({name: attempt(name) for name in request["templates"]}, sys.stdout)

# `suilctl module test` runs this, with no node.
name: greets the node by name
node: {name: web1}
config: {directory: /srv/hello}
resources:
  file[/srv/hello/hello.txt]:
    content: "Hello to web1.\n"

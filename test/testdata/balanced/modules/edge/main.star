def resources(config, node):
    package("haproxy")
    settings = file("/etc/haproxy/haproxy.cfg", content = template("edge.j2"), validate = ["haproxy", "-c", "-f", "%s"])
    service("haproxy", running = True, enabled = True, subscribe = [settings])

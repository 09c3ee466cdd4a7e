PEM = "/etc/ssl/private/haproxy.pem"

def contributes(config, node):
    return {
        "certificates": {"issue": {PEM: {"key": PEM, "names": config.names}}},
        "nftables": {"input": {"rules": [{"name": "https", "tcp": [443]}]}},
    }

def resources(config, node):
    package("haproxy")
    settings = file(
        "/etc/haproxy/haproxy.cfg",
        content = template("haproxy.cfg.j2", pem = PEM),
        validate = ["haproxy", "-c", "-f", "%s"],
    )
    service("haproxy", running = True, enabled = True, reload_on = [settings, "certificate[%s]" % PEM])
    check("the shop answers", http = "https://127.0.0.1/", headers = {"Host": config.names[0]}, contains = "Served by")

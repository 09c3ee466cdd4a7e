PEM = r"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----"

# By family: where a CA's certificate goes, and what then rebuilds the trust store.
STORES = {
    "debian": ("/usr/local/share/ca-certificates", ["update-ca-certificates", "--fresh"]),
    "redhat": ("/etc/pki/ca-trust/source/anchors", ["update-ca-trust", "extract"]),
}

def resources(config, node):
    ca = config.ca
    if (config.issue or ca.trust or ca.path) and not ca.cert:
        fail("ca.cert is required")
    if config.issue and not ca.key:
        fail("ca.key is required to issue certificates")

    if ca.path:
        file(ca.path, content = "".join(certificates_in(ca.cert, "ca.cert")), mode = "0644")
    trust(config, node)

    for path, c in config.issue.items():
        certificate(
            path,
            key = c.key,
            names = [node.name] if c.names == None else c.names,
            ca_cert = ca.cert,
            ca_key = ca.key,
            valid_for = c.valid_for,
            renew_before = c.renew_before,
            owner = c.owner,
            group = c.group,
            mode = c.mode,
            follow = c.follow,
            reload = services(c.reload),
            notify = services(c.notify),
        )

    for path, c in config.check.items():
        check("certificate " + path, certificate = path, valid_for = c.valid_for)

def trust(config, node):
    anchors = {"suil-ca": certificates_in(config.ca.cert, "ca.cert")[-1]} if config.ca.trust else {}
    for name, text in config.trust.items():
        found = certificates_in(text, "trust." + name)
        if len(found) > 1:
            fail("trust.%s holds %d certificates: give each a name of its own" % (name, len(found)))
        anchors["suil-ca-" + name] = found[0]

    family = node.facts.os.family
    if family not in STORES:
        if anchors:
            fail("the trust store of the family %r is not known: write the certificate with the files module" % family)
        return
    folder, rebuild = STORES[family]
    tool = package("ca-certificates", keep = True) if anchors else None
    files = [file("%s/%s.crt" % (folder, name), content = text, mode = "0644") for name, text in anchors.items()]

    # It and its tool outlast the anchors, or a CA would still be trusted after the last one is pruned.
    command("rebuild the trust store", run = rebuild, on_refresh = True, require = tool, subscribe = files)

def certificates_in(text, key):
    """Returns each certificate in PEM text, and nothing else that it holds."""
    found = regex_findall(text.replace("\r\n", "\n"), PEM)
    if "PRIVATE KEY-----" in text:
        fail("%s holds a private key" % key)
    if not found:
        fail("%s holds no certificate in PEM" % key)
    return [pem + "\n" for pem in found]

def services(names):
    return ["service[%s]" % name for name in names]

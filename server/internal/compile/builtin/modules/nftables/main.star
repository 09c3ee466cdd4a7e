TABLE = "suil"

# The unit that loaded the table before nft_table had one of its own.
OLD_UNIT = "suil-nftables.service"

def resources(config, node):
    chains = {hook: config[hook] for hook in ["input", "forward", "output"] if config[hook]}
    if chains:
        package("nftables", guard = config.guard)
        rules = {hook: chain_statements(hook, chain) for hook, chain in chains.items()}
        nft_table(TABLE, family = "inet", content = template("table.nft.j2", chains = chains, rules = rules), guard = config.guard)
    else:
        nft_table(TABLE, family = "inet", state = "absent", guard = config.guard)

    service(OLD_UNIT, enabled = False, guard = config.guard)
    file("/etc/systemd/system/" + OLD_UNIT, state = "absent", guard = config.guard)

def chain_statements(hook, chain):
    """Returns a chain's rules. Without a policy, what they open only to some is then closed to the rest."""
    closings = [closing(hook, rule) for rule in chain.rules if not chain.policy and opens_to_some(hook, rule)]
    return [s for rule in chain.rules + closings for s in statements(hook, rule)]

def opens_to_some(hook, rule):
    if rule.action != "accept" or not (rule.tcp or rule.udp or rule.protocol):
        return False

    # With `log`, a limit may be meant only for the log.
    conditions = [rule["from"], rule.interface, None if hook == "forward" else rule.to, None if rule.log else rule.limit]
    return any([condition != None for condition in conditions])

def closing(hook, rule):
    """Returns the rule that drops the rest of the traffic to a rule's ports. Under forward, `to` says whose ports they are."""
    everyone = {"from": None, "to": rule.to if hook == "forward" else None, "interface": None, "limit": None}
    return dict(rule) | everyone | {"log": False, "action": "drop"}

def statements(hook, rule):
    """Returns a rule in nft's words: once for each address family and transport that it names."""
    verdict = [
        "limit rate " + rule.limit if rule.limit else "",
        'log prefix "%s: "' % rule.name[:100] if rule.log else "",
        rule.action,
        'comment "%s"' % rule.name,
    ]
    return [
        " ".join([part for part in [interface, address, transport] + verdict if part])
        for interface in interfaces(hook, rule)
        for address in addresses(rule)
        for transport in transports(rule)
    ]

# Each of these three returns alternatives: [""] if the rule does not care, and
# none if it gave an empty list. So a lookup that finds no one lets no one in.

def interfaces(hook, rule):
    if rule.interface == None:
        return [""]
    return one_of("oifname" if hook == "output" else "iifname", ['"%s"' % name for name in rule.interface])

def addresses(rule):
    sides = {side: rule[key] for side, key in [("saddr", "from"), ("daddr", "to")] if rule[key] != None}
    if not sides:
        return [""]
    for networks in sides.values():
        for network in networks:
            if not is_ip(network) and not is_cidr(network):
                fail("rule %s: %s is not an IP address or network" % (rule.name, network))

    alternatives = []
    for family in ["ip", "ip6"]:
        matches = []
        for side, networks in sides.items():
            matches += one_of(family + " " + side, [n for n in networks if (":" in n) == (family == "ip6")])
        if len(matches) == len(sides):
            alternatives.append(" ".join(matches))
    return alternatives

def transports(rule):
    if rule.tcp == None and rule.udp == None and rule.protocol == None:
        return [""]
    return (
        one_of("tcp dport", [ports(rule, p) for p in rule.tcp or []]) +
        one_of("udp dport", [ports(rule, p) for p in rule.udp or []]) +
        one_of("meta l4proto", [str(p) for p in rule.protocol or []])
    )

def ports(rule, value):
    """Returns a port or a range in decimal: nft reads a leading zero as octal."""
    bounds = [int(bound, 10) for bound in str(value).split("-") if bound]
    if str(value).startswith("-") or bounds[0] < 1 or bounds[-1] > 65535 or bounds != sorted(bounds):
        fail("rule %s: %s is not a port from 1 to 65535, or a rising range of them" % (rule.name, value))
    return "-".join([str(bound) for bound in bounds])

def one_of(selector, values):
    values = list(set(values))
    if len(values) > 1:
        return ["%s { %s }" % (selector, ", ".join(values))]
    return [selector + " " + value for value in values]

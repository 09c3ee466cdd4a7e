def resources(config, node):
    file(node.vars["home"] + "/etc/balancer.conf", content = "balance roundrobin\nmaxconn 4096\n", mode = "0644")

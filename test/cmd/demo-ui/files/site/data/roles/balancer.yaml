modules: [hardening, balancer]

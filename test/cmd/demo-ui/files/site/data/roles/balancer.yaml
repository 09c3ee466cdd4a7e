modules: [baseline, balancer]

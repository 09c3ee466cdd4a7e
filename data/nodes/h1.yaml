role: balancer
vars: {address: 10.213.0.11}

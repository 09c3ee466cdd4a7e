role: edge
vars: {ip: 10.213.0.13}

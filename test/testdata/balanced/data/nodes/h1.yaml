role: origin
vars: {ip: 10.213.0.11}

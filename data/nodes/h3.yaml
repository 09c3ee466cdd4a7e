role: cache
vars: {address: 10.213.0.13}

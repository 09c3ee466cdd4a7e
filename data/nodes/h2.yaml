role: app
vars: {address: 10.213.0.12}

role: app
groups: [tokyo]
vars: {address: 10.213.0.13}

role: db
vars: {address: 10.213.0.14}

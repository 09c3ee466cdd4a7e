php: 8.4

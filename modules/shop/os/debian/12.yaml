php: 8.2

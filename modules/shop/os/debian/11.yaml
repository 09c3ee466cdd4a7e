php: 7.4

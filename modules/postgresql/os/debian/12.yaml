version: 15

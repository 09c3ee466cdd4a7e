version: 13

version: 17

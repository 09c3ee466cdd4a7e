packages:
  install: [curl]

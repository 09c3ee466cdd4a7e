role: web
vars: {address: 10.213.0.12}

# A node's own file is the highest layer. Try `suilctl explain h2 system.timezone`.
system:
  timezone: Asia/Tokyo

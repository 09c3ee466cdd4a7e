# A group's layer is above the role's. Try `suilctl explain h3 system.timezone`.
system:
  timezone: Asia/Tokyo

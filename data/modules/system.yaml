system:
  timezone: Europe/Lisbon

# The site's settings. All of them are optional.
format: 1

# Tells this site from others that manage the same nodes. Keep it as it is.
site_id: SITE_ID

# How to reach nodes. What is unset comes from ssh_config and the SSH agent.
# deployment:
#   ssh_user: admin

# Apply to one node first, and stop there if it fails.
# rollout:
#   waves: [1, 100%]

# The public keys that secrets are encrypted to. `suilctl secret keygen` makes one.
# recipients:
#   - age1...

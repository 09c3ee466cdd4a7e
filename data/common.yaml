# An example site. README.md says how to make the secrets that it needs.
format: 1

deployment:
  ssh_user: admin

# The database goes first, and the balancer last. One application server changes at a time.
rollout:
  stages:
    - role: db
    - role: app
      waves: [1]

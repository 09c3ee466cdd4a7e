# An example site: a balancer, two application servers and PostgreSQL, with TLS between all of them.
# Its own modules are in ../modules. Its nodes are the hosts that `make lab` boots, and exist nowhere else.
# Run data/make-secrets.sh once before you use it in any other way.
format: 1

deployment:
  ssh_user: admin

# The database goes first, and the balancer last. One application server changes at a time.
rollout:
  stages:
    - role: db
    - role: app
      waves: [1]

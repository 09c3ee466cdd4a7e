# An example site that uses only built-in modules: two web servers and a cache.
# Its nodes are the hosts that `make lab` boots, and exist nowhere else.
format: 1

deployment:
  ssh_user: admin

# One node goes first. The others follow only if it converged.
rollout:
  waves: [1, 100%]

# A file here makes a node. For a real host, name the file after it and leave
# out `deployment`.
role: example

# This node is your own machine, as your own user.
deployment:
  transport: local
  sudo: no

hello:
  directory: SANDBOX

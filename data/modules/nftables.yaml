# Each module of the site adds the rule for its own port to this one.
nftables:
  input:
    policy: drop
    rules:
      - name: ssh
        tcp: [22]

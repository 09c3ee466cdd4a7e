# Lists are concatenated across layers, so each role's rules are added to the rule below.
nftables:
  input:
    policy: drop
    rules:
      - name: ssh
        tcp: [22]

# Lists add up through the layers, so each role adds its rules to this one.
nftables:
  input:
    policy: drop
    rules:
      - name: ssh
        tcp: [22]

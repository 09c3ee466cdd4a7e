modules: [base, nftables, origin]
nftables:
  input:
    rules:
      - {name: the edge, tcp: 8000, from: !LOOKUP {field: vars.ip, role: edge}}

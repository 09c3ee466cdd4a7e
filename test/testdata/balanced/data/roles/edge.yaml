modules: [base, nftables, edge]
edge:
  origins: !LOOKUP {field: vars.ip, role: origin}
nftables:
  input:
    rules: [{name: visitors, tcp: 80}]

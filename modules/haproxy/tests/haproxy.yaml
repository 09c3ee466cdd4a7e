- name: verifies each backend by its name, and opens its own port
  config: {names: [shop.example.com], backends: [{name: app1, address: 192.0.2.11}]}
  modules: {certificates: {ca: {cert: a certificate, key: a key}}}
  resources:
    file[/etc/haproxy/haproxy.cfg]:
      content: {contains: "server app1 192.0.2.11:8443 check ssl verifyhost app1"}
  contributes:
    nftables: {input: {rules: [{name: https, tcp: [443]}]}}

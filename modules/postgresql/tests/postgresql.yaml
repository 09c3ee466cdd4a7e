- name: admits a client only by TLS, from its own address
  config:
    database: shop
    clients: [{name: app1, address: 192.0.2.11}]
    secret: a long secret that only this test knows
    ca_cert: a certificate
    ca_key: a key
  resources:
    block[clients]:
      content: {contains: 'hostssl shop "app1" 192.0.2.11/32 scram-sha-256'}

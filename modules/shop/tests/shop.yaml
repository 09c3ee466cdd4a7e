- name: keeps the database's password private
  config: {database: db1, secret: a long secret that only this test knows, balancers: [192.0.2.10]}
  secrets: [secret]
  modules: {certificates: {ca: {cert: a certificate, key: a key}}}
  resources:
    file[/etc/shop.json]: {mode: 0640, sensitive: [content]}

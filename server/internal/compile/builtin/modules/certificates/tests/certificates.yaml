- name: is ready to rebuild the trust store when the last CA is pruned
  exactly: true
  resources:
    command[rebuild the trust store]: {on_refresh: true}

- name: issues a certificate for the node's name, or for those given
  node: {name: web1}
  config:
    ca: {cert: made up, key: made up}
    issue:
      /etc/a.crt: {key: /etc/a.key}
      /etc/b.pem: {key: /etc/b.pem, names: ["*.example.com"], valid_for: 30d, renew_before: 7d, group: ssl-cert, mode: 0640}
  resources:
    certificate[/etc/a.crt]: {key: /etc/a.key, names: [web1], sensitive: [ca_key]}
    certificate[/etc/b.pem]: {names: ["*.example.com"], valid_for: 30d, renew_before: 7d, group: ssl-cert, mode: 0640}

- name: needs the CA's key to issue
  config: {ca: {cert: made up}, issue: {/etc/a.crt: {key: /etc/a.key}}}
  error: ca.key is required

- name: refuses to reload a service that nothing declares
  config: {ca: {cert: made up, key: made up}, issue: {/etc/a.crt: {key: /etc/a.key, reload: ngnix}}}
  error: service[ngnix]

- name: checks a certificate from elsewhere
  config: {check: {/etc/shop.pem: {}}}
  resources:
    check[certificate /etc/shop.pem]: {certificate: /etc/shop.pem, valid_for: 21d}

- name: checks a path that has nothing after it
  config:
    check:
      /etc/shop.pem:
  resources:
    check[certificate /etc/shop.pem]: {valid_for: 21d}

- name: does not pass over a path to issue that has nothing after it
  config:
    ca: {cert: made up, key: made up}
    issue:
      /etc/a.crt:
  error: '"key" is required'

- name: trusts the root, and copies the whole chain
  config:
    ca:
      cert: &chain "-----BEGIN CERTIFICATE-----\nissuer\n-----END CERTIFICATE-----\n-----BEGIN CERTIFICATE-----\nroot\n-----END CERTIFICATE-----\n"
      path: /etc/ca.pem
      trust: true
  resources:
    file[/etc/ca.pem]: {content: *chain}
    file[/usr/local/share/ca-certificates/suil-ca.crt]: {content: "-----BEGIN CERTIFICATE-----\nroot\n-----END CERTIFICATE-----\n"}
    command[rebuild the trust store]: {refresh_on: "file[/usr/local/share/ca-certificates/suil-ca.crt]"}

- name: trusts another CA on Red Hat
  facts: {os: {family: redhat}}
  config: {trust: {next: "-----BEGIN CERTIFICATE-----\r\nnext\r\n-----END CERTIFICATE-----"}}
  resources:
    file[/etc/pki/ca-trust/source/anchors/suil-ca-next.crt]: {content: "-----BEGIN CERTIFICATE-----\nnext\n-----END CERTIFICATE-----\n"}

- name: takes one certificate for each trusted name
  config: {trust: {both: *chain}}
  error: holds 2 certificates

- name: never copies a private key
  config: {ca: {cert: "-----BEGIN PRIVATE KEY-----", path: /etc/ca.pem}}
  error: holds a private key

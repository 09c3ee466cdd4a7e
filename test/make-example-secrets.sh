#!/bin/sh
# Run it in the example site's folder. It makes that site's CA and the secret behind its database
# passwords, and stores them encrypted in data/groups/secrets.yaml. A real site commits that file.
set -eu

key=$(openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256)
cert=$(printf '%s\n' "$key" | openssl req -x509 -new -key /dev/stdin -days 3650 -subj '/CN=Example site CA' -addext 'keyUsage=critical,keyCertSign,cRLSign')
cert="\"$(printf '%s\n' "$cert" | awk '{printf "%s\\n", $0}')\""
key=$(printf '%s\n' "$key" | suilctl secret encrypt)
secret=$(openssl rand -hex 32 | suilctl secret encrypt)

cat >data/groups/secrets.yaml <<END
certificates:
  ca:
    cert: $cert
    key: $key
postgresql:
  ca_cert: $cert
  ca_key: $key
  secret: $secret
shop:
  secret: $secret
END

modules: [base, nftables, hosts, files, services, cron]

packages:
  install: [nginx-light]

nftables:
  input:
    rules:
      - name: http
        tcp: [80]

hosts:
  entries:
    - name: cache
      ip: !LOOKUP {field: vars.address, role: cache}

files:
  files:
    /var/www/html/index.html:
      content: |
        <h1>Converged by Suil</h1>

services:
  units:
    - name: nginx
      running: yes
      enabled: yes

cron:
  jobs:
    - name: count-requests
      schedule: 0 6 * * *
      command: wc -l /var/log/nginx/access.log | logger -t requests

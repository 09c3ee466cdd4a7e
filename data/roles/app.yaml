groups: [servers, secrets]  # data/README.md says how to make the second
modules: [shop, cron]

shop:
  database: !LOOKUP {field: name, role: db, one: yes}
  balancers: !LOOKUP {field: vars.address, role: balancer}
  php_settings:
    memory_limit: 256M

cron:
  jobs:
    - name: count-requests
      schedule: 0 6 * * *
      command: wc -l /var/log/nginx/access.log | logger -t requests

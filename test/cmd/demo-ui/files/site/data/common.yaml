deployment: {ssh_host: 127.0.0.1, ssh_user: demo, ssh_key: key, sudo: no, executor_dirs: ["~"]}

schedule: {interval: 2m}

rollout:
  prune: yes
  stages:
    - {role: balancer}
    - {role: db, waves: [1]}
    - {role: web, waves: [1, 25%, 100%], max_failures: 1}
  hooks:
    - for: {role: web, labels: {env: staging}}
      run_on: {role: balancer, labels: {env: staging}}
      before: balancer.drain
      after: balancer.enable
    - for: {role: web, labels: {env: prod}}
      run_on: {role: balancer, labels: {env: prod}}
      before: balancer.drain
      after: balancer.enable

environments:
  staging: {labels: {env: staging}}
  production:
    labels: {env: prod}
    from: staging
    approvals: 1
    freezes:
      - {from: 2099-12-20, until: 2100-01-03, reason: holidays}

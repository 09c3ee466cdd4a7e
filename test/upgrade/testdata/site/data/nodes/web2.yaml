role: web
labels: {zone: a}
deployment: {ssh_host: 127.78.45.2}

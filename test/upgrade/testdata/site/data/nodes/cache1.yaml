role: cache
labels: {zone: b}
deployment: {ssh_host: 127.78.45.4}

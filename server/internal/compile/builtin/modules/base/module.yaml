description: What nearly every node needs.
requires: [system, packages, accounts, sudo, ssh, sysctl]

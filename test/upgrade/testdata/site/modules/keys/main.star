def resources(config, node):
    # This user exists only in the root that record.sh makes. The key is 32 zero bytes.
    key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43
    authorized_keys("suil-fixture", keys = [key], exclusive = True, release = True)
